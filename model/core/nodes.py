"""Finding the node that a user means, however a file or a shell has spelled it."""

import re
from collections.abc import Hashable, Sequence
from decimal import Decimal
from functools import cached_property
from numbers import Integral
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from model.core.graph import Graph
from model.errors import InputError

# 1.000 may be a thousand, and 2E1 a room: three zeros, and an exponent with no sign, do not count.
_WHOLE = re.compile(
    r"([+-]?[0-9]{1,18})(?:[.,](?:0{1,2}|0{4,}))?|[+-]?[0-9](?:[.,][0-9]+)?[eE]\+0?[01]?[0-9]"
)


def whole_number(value: Any) -> int | None:
    """7 from 7, 7.0, "07", "7.0" or "7E+00"; None from anything but a whole number of up to 18 digits."""
    text = str(value)
    if text.isdecimal() and text.isascii() and len(text) <= 18:  # nearly all, and spared the pattern
        return int(text)
    match = _WHOLE.fullmatch(text)
    if not match:
        return None
    if match[1]:
        return int(match[1])
    number = Decimal(match[0].replace(",", "."))
    return int(number) if number == int(number) and abs(number) < 10**18 else None


class NodeFinder:
    """A label finds its own node. So does another spelling of it, if only one node can be meant."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._position = graph.position

    def find(self, label: Any) -> int | None:
        try:
            return self._position[label]
        except (KeyError, TypeError):
            text = str(label).strip()
        if text in self._by_text:
            return self._by_text[text]
        position = self._by_spelling.get(_spelling(text))
        if position is None and self._graph.aliases:
            return self._graph.aliases(text.removeprefix("'"))
        return position

    def require(self, label: Any, role: str = "node") -> int:
        position = self.find(label)
        if position is None:
            raise InputError(self.unknown(label, role))
        return position

    def unknown(self, label: Any, role: str) -> str:
        examples = ", ".join(map(str, self._graph.labels[:3]))
        return (
            f"{role} {str(label)[:80]!r} is not in the graph; expected one of its nodes, such as {examples}"
        )

    @cached_property
    def _by_text(self) -> dict[str, int | None]:
        return _unambiguous(list(map(str, self._graph.labels)))

    @cached_property
    def _by_spelling(self) -> dict[str, int | None]:
        return _unambiguous([_spelling(str(label).strip()) for label in self._graph.labels])


def _spelling(text: str) -> str:
    text = text.removeprefix("'")  # as our CSV files write a label that looks like a formula
    number = whole_number(text)
    if number is not None:
        return str(number)
    return " ".join(normalize("NFKC", text).casefold().split()).replace(", ", ",")


def _unambiguous(names: list[str]) -> dict[str, int | None]:
    found: dict[str, int | None] = {}
    for position, name in enumerate(names):
        found[name] = None if name in found else position
    return found


def node_coordinate(labels: Sequence[Hashable]) -> NDArray[Any]:
    """Whole numbers stay numbers. Anything else stays as it is, one object a node, tuples included."""
    kinds = set(map(type, labels))
    if all(issubclass(kind, Integral) and kind is not bool for kind in kinds):
        numbers = np.array(labels)
        if numbers.dtype.kind == "i":
            return numbers
    return np.fromiter(labels, object, len(labels))
