"""The options that describe a graph file, a model and its map, declared once for all commands."""

from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option


def _probability_or_file(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        if not Path(text).exists():
            raise BadParameter(
                f"expected a probability, such as 0.1, or a file; there is no file {text}"
            ) from None
        return text


GraphFormat = Annotated[
    str | None,
    Option(
        metavar="FORMAT",
        help="How to read the graph file: edges, adjlist (on each row, a node and its neighbours), counted, "
        "matrix, graphml, gml, gexf, json, pajek, mtx, movingai, dimacs or konect.",
        show_default="from the file",
    ),
]
IgnoreLengths = Annotated[bool, Option("--ignore-lengths", help="Take one edge a round, however long.")]
Target = Annotated[
    str, Option(metavar="prey|predator", help="Prey walks at random; a predator chases the observer.")
]
Transition = Annotated[
    str | None,
    Option(
        metavar="MOTION",
        help="walk, still, pursue or flee, each with +option=value; or a file of from,to,probability.",
        show_default="the target's",
    ),
]
Distraction = Annotated[float, Option(metavar="P", help="How often a predator steps at random.")]
FalseNegative = Annotated[
    Any,
    Option(
        metavar="P|FILE",
        parser=_probability_or_file,
        help="How often a survey misses the target. A file has the columns node,false_negative.",
    ),
]
FalsePositive = Annotated[float, Option(metavar="P", help="How often a survey reports the target wrongly.")]


def model_options(
    target: Target = "prey",
    transition: Transition = None,
    start: Annotated[
        str | None,
        Option(
            metavar="NODE|LAT,LON|FILE",
            help="Where the target is in the first round. A file has the columns node,probability.",
            show_default="anywhere",
        ),
    ] = None,
    distraction: Distraction = 0.4,
    range: Annotated[
        float,
        Option(metavar="R", help="A survey covers R edges around it, or R metres if there are lengths."),
    ] = 0,
    false_negative: FalseNegative = 0.0,
    false_positive: FalsePositive = 0.0,
) -> None:
    """How the target moves, where it starts, and what a survey reports."""


def map_options(
    speed: Annotated[
        float | None, Option(metavar="KM_PER_H", help="The target's speed, on a map with lengths.")
    ] = None,
    turn_time: Annotated[
        str | None,
        Option(metavar="DURATION", help="How often it chooses its way afresh.", show_default="15min"),
    ] = None,
    round_length: Annotated[
        str | None, Option(metavar="DURATION", help="Such as 90s or 5min. Speeds and clock times need it.")
    ] = None,
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="When the target was at --start.", show_default="the first row's time"),
    ] = None,
    until: Annotated[
        str | None, Option(metavar="TIME", help="Track up to this time.", show_default="the last row's time")
    ] = None,
    time_zone: Annotated[
        str | None, Option(metavar="ZONE", help="That of times which name none, such as Europe/Paris.")
    ] = None,
    walked: Annotated[
        list[Path] | None,
        Option(metavar="TRACK.gpx", help="The track of a searcher who found nothing. May be repeated."),
    ] = None,
    length: Annotated[
        str | None, Option(metavar="COLUMN", help="The edges' lengths, in metres.", show_default="length")
    ] = None,
    ignore_lengths: IgnoreLengths = False,
    one_way: Annotated[
        str | None, Option(metavar="follow|ignore", help="What to do about one-way roads.")
    ] = None,
    nodes_file: Annotated[
        Path | None, Option(metavar="FILE", help="The nodes' coordinates: node,x,y or node,lon,lat.")
    ] = None,
    graph_format: GraphFormat = None,
) -> None:
    """Lengths, coordinates and clock times."""


def model_keywords(options: dict[str, Any]) -> Any:
    """Those that were given."""
    return {name: value for name, value in options.items() if value is not None}
