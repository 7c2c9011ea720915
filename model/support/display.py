"""Numbers as people read them. Tables, figures and pages all take their text from here.

Rounding never turns a doubt into a certainty: only 1 reads 100%, and only 0 reads 0%.
"""

from collections.abc import Sequence
from math import isfinite, isnan
from string import Formatter
from typing import Any

NEGLIGIBLE = 1e-12  # a sum of probabilities may be off by this much
MISSING = "–"


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits, but with all those before the point."""
    if not isfinite(value):
        return MISSING if isnan(value) else str(value)
    rounded = f"{value:z.{digits}g}"
    return f"{value:,.0f}" if 1000 <= abs(float(rounded)) < 1e15 and "e" in rounded else rounded


def distinct_numbers(values: Sequence[float]) -> list[str]:
    """With the fewest digits that tell them all apart."""
    for digits in range(3, 18):
        texts = [number(value, digits) for value in values]
        if len(set(texts)) >= len(set(values)):
            break
    return texts


def percent(probability: float, decimals: int | None = None) -> str:
    """To three significant digits, or else to so many `decimals`."""
    if isnan(probability):
        return MISSING
    least = NEGLIGIBLE if decimals is None else 10.0 ** -(decimals + 2)
    text = _percent(probability, decimals)
    if probability > 0 and (text == _percent(0, decimals) or probability < NEGLIGIBLE):
        return f"<{_percent(least, decimals)}"
    if probability < 1 - NEGLIGIBLE and text == _percent(1, decimals):
        return f">{_percent(0.999 if decimals is None else 1 - least, decimals)}"
    return text


def _percent(probability: float, decimals: int | None) -> str:
    if decimals is not None:
        return f"{probability:z.{decimals}%}"
    return f"{100 * probability:z#.3g}".removesuffix(".") + "%" if probability else "0%"


class _Template(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        decimals = int(format_spec[1:-1]) if format_spec[1:-1].isdigit() else None
        if format_spec.endswith("%"):
            return percent(value, decimals)
        if format_spec.endswith("p"):
            return percent(value, decimals).removesuffix("%")
        return number(value, decimals or 6) if format_spec.endswith("g") else format(value, format_spec)


def fill_in(template: str, record: Any) -> str:
    """As `template.format_map(record)`, through the functions above. `.2p` is `.2%` without the sign."""
    return _Template().vformat(template, (), record)
