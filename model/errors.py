"""The one error that means "the input is wrong", where it arose, and the checks that every world needs."""

from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from typing import Any


class InputError(ValueError):
    """Bad input. The command line shows it as one message and exits with status 2.

    A message or warning names a keyword in backquotes, as `length=`, `one_way='follow'` or
    `ignore_lengths=True`. The command line respells those as its flags.
    """

    @classmethod
    def at(
        cls, source: str | PathLike[str], line: int, problem: str, *, column: int | None = None
    ) -> "InputError":
        """An error at a place in a file; lines and columns count from 1."""
        place = f"{source}, line {line}" + ("" if column is None else f", column {column}")
        return cls(f"{place}: {problem}")


def check_probability(name: str, value: float) -> float:
    if not (isinstance(value, Real) and 0 <= value <= 1):
        raise InputError(f"{name} must be a probability from 0 to 1, not {value!r}")
    return float(value)


def check_count(name: str, value: int, low: int = 1, high: int = 2**63 - 1) -> int:
    if not (isinstance(value, Integral) and low <= value <= high):
        is_open = high == 2**63 - 1 and not (isinstance(value, Integral) and int(value) > high)
        bounds = f"of at least {low:,}" if is_open else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


@dataclass(frozen=True)
class RowPlaces:
    """Where a table's rows stand, for messages."""

    source: str
    unit: str  # "line" in a file, "row" in a DataFrame
    numbers: Any  # each row's line, or its label in the index

    def of(self, row: int) -> str:
        return f"{self.unit} {self.numbers[row]}"

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.of(row)}: {problem}")
