"""The roads, as both of the floods' searches take them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from model.compiled.records import Record
from model.evacuation.rules import Network
from model.support.arrays import Floats, Integers


@dataclass(frozen=True)
class Roads(Record):
    """Those fields of a `Network`, with signed integers."""

    start: Integers
    neighbour: Integers
    length: Floats
    shelter: Integers
    empty_pace: float
    drag: float


def road_fields(network: Network) -> dict[str, Any]:
    """The keywords of `Roads`, for a record that extends it."""
    return {
        "start": network.start.astype(np.int64),
        "neighbour": network.neighbour.astype(np.int64),
        "length": network.length,
        "shelter": network.shelter.astype(np.int64),
        "empty_pace": network.empty_pace,
        "drag": network.drag,
    }
