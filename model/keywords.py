"""The keywords that describe a map and a model."""

import os
from typing import Annotated, Any, TypedDict

from model.core.parameters import DISTANCE, PROBABILITY, Distraction
from model.core.priors import is_prior, one_of
from model.errors import InputError
from model.maps.quantities import Distances, Speed, TurnTime, as_round_length
from model.support.options import Option, choice

MISSES_ON_A_MAP = 0.3  # nobody who searches real streets sees everyone that they pass


class _MissRate:
    """One probability, or one for each node, which is checked when it meets a map."""

    quantity = PROBABILITY

    def __call__(self, name: str, value: Any) -> Any:
        by_node = isinstance(value, str | os.PathLike) or hasattr(value, "__len__")
        return value if by_node and not is_prior(value) else PROBABILITY(name, value)

    def parse(self, text: str) -> Any:
        try:
            return PROBABILITY.parse(text)
        except InputError:
            if os.path.exists(text):
                return text
            raise InputError(
                f"expected a probability, such as 0.1, or a file; there is no file {text}"
            ) from None


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


# The sensor's parameters are keywords of a model too.
Range = Annotated[
    Any,
    DISTANCE.option("A survey covers R edges around it, or R metres if there are lengths.", "R", default=0),
]
FalseNegative = Annotated[
    Any,
    PROBABILITY.option(
        "How often a survey misses: one rate, one for each node, or a file of node,false_negative.",
        "P|FILE",
        default_text=f"0, or {MISSES_ON_A_MAP} on a map with lengths",
        check=_MissRate(),
        parse=_MissRate().parse,
    ),
]
FalsePositive = Annotated[
    Any, PROBABILITY.option("How often a survey reports a target that is not there.", "P", default=0)
]


class MapKeywords(TypedDict, total=False):
    """How to read a map."""

    graph_format: Annotated[
        str | None,
        Option(
            "How to read the graph file: edges, adjlist (on each row, a node and its neighbours), counted, "
            "matrix, graphml, gml, gexf, json, pajek, mtx, movingai, dimacs or konect.",
            "FORMAT",
            default_text="from the file",
        ),
    ]
    length: Annotated[
        str | None, Option("The column of the edges' lengths.", "COLUMN", default_text="length")
    ]
    length_unit: Annotated[
        str | None, Option("The unit of those lengths, such as ft.", "UNIT", default_text="m")
    ]
    crs: Annotated[str | None, Option("The coordinate system of x and y, such as EPSG:25833.", "CRS")]
    ignore_lengths: Annotated[bool, Option("Take one edge a round, however long.")]
    one_way: Annotated[
        str | None,
        Option("What to do about one-way roads.", "follow|ignore", check=choice("follow", "ignore")),
    ]
    nodes_file: Annotated[Any, Option("The nodes' coordinates: a table of node,x,y or node,lon,lat.", "FILE")]


class SensorKeywords(TypedDict, total=False):
    """What a survey reports."""

    range: Range
    false_negative: FalseNegative
    false_positive: FalsePositive
    sensor: Annotated[
        Any, Option("Any other sensor: a `Sensor`, or a (surveyed, node, report) table.", python_only=True)
    ]


class MotionKeywords(TypedDict, total=False):
    """How the target moves."""

    transition: Annotated[
        Any,
        Option(
            "The motion: walk, person, still, pursue or flee, each with +option=value; or a file of "
            "from,to,probability. Several are a mixture, each with +weight=W.",
            "MOTION",
            default_text="walk, or person on a geographic map with lengths",
            gather=_one_or_all,
        ),
    ]
    target: Annotated[
        str,
        Option(
            "A shorthand: prey means walk, and predator means pursue.",
            "prey|predator",
            default_text="prey",
            check=choice("prey", "predator"),
        ),
    ]
    distraction: Distraction


class GameKeywords(MotionKeywords, total=False):
    """The model of the simulated games that a filter is tried on."""

    false_negative: Annotated[
        Any, PROBABILITY.option("How often a survey misses the target.", "P", default=0)
    ]
    false_positive: FalsePositive


class ModelKeywords(MotionKeywords, SensorKeywords, MapKeywords, total=False):
    """All that describes a model. Any other parameter of its motion or its sensor is a keyword too."""

    start: Annotated[
        Any,
        Option(
            "Where the target is in the first round: a node, a place, a file of node,probability, or the "
            ".nc file of an earlier track. Several nodes or places mean any of them.",
            "NODE|LAT,LON|FILE",
            default_text="anywhere",
            gather=one_of,
        ),
    ]
    speed: Speed
    turn_time: TurnTime
    distances: Distances
    round_length: Annotated[
        Any,
        Option(
            "How long a round lasts, such as 90s or 5min.",
            "DURATION",
            default_text="1min on a map with lengths",
            check=as_round_length,
        ),
    ]
    time_zone: Annotated[Any, Option("The zone of times that name none, such as Europe/Paris.", "ZONE")]
