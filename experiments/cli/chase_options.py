"""The groups of options that several chase commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from experiments.cli.console import Seed
from experiments.cli.graph_options import GraphFormat
from experiments.cli.model_options import probability_or_file

AgentList = Annotated[str, Option(metavar="LIST", help="From 1 to 8 (or ranges), planner and file.py:Class.")]
HiddenList = Annotated[
    str | None,
    Option(
        metavar="LIST", help="Settings for agents with no number.", show_default="none,prey,predator,both"
    ),
]
GraphIndex = Annotated[int, Option(help="Which of the seed's generated graphs, from 0.")]


def world(
    graph: Annotated[Path | None, Option(metavar="FILE", help="Play on this one graph.")] = None,
    graph_format: GraphFormat = None,
    ignore_lengths: Annotated[
        bool, Option("--ignore-lengths", help="Play on a map with lengths, at one edge a round.")
    ] = False,
    one_way: Annotated[
        str | None, Option(metavar="ignore", help="Play on a map with one-way roads, in both directions.")
    ] = None,
    nodes: Annotated[int | None, Option(help="Nodes of a generated ring.", show_default="50")] = None,
    reach: Annotated[int | None, Option(help="The ring's longest chord.", show_default="5")] = None,
    max_degree: Annotated[int | None, Option(help="The ring's greatest degree.", show_default="3")] = None,
    rounds: Annotated[int, Option(help="A game times out after this many rounds.")] = 5000,
    prey: Annotated[
        str, Option(metavar="MOTION", help="walk, still, pursue or flee, each with +option=value; or a file.")
    ] = "walk",
    predator: Annotated[str, Option(metavar="MOTION", help="Such as pursue+stay=0.2.")] = "pursue",
    distraction: Annotated[
        float | None,
        Option(
            metavar="P",
            help="How often a pursuer steps at random.",
            show_default="0.4 if the predator is hidden, else 0",
        ),
    ] = None,
    predator_start: Annotated[
        str, Option(metavar="known|hidden", help="Whether the agent is told where a hidden predator starts.")
    ] = "known",
    range: Annotated[int, Option(metavar="EDGES", help="A survey covers every node this near.")] = 0,
    false_negative: Annotated[
        Any,
        Option(
            metavar="P|FILE",
            parser=probability_or_file,
            help="How often the drone misses an animal. A file has the columns node,false_negative.",
        ),
    ] = 0.0,
    false_positive: Annotated[
        float, Option(metavar="P", help="How often it reports one that is not there.")
    ] = 0.0,
    assume_perfect_drone: Annotated[
        bool, Option("--assume-perfect-drone", help="Agents ignore the drone's defect.")
    ] = False,
    shared_node: Annotated[
        str, Option(metavar="loss|win", help="What stepping onto both animals at once counts as.")
    ] = "loss",
    flee_radius: Annotated[int, Option(help="Even agents flee a predator this near.")] = 5,
    seed: Seed = 0,
) -> None:
    """Which graphs, which rules and which seed."""


def many_games(
    graphs: Annotated[int, Option(help="Generated graphs.")] = 100,
    games: Annotated[int, Option(help="Games on each graph.")] = 1000,
    per_game: Annotated[bool, Option("--per-game", help="Store each game's outcome and length too.")] = False,
) -> None:
    """How much to play."""
