"""The groups of options that several chase commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from experiments.cli.console import Seed
from model.keywords import _MissRate

GraphFormat = Annotated[str | None, Option(metavar="FORMAT", help="How to read the graph file.")]
IgnoreLengths = Annotated[bool, Option("--ignore-lengths", help="Take one edge a round, however long.")]
FalseNegative = Annotated[
    Any,
    Option(
        metavar="P|FILE", parser=lambda text: _MissRate().parse(str(text)), help="How often a survey misses."
    ),
]
FalsePositive = Annotated[float, Option(metavar="P", help="How often a survey reports the target wrongly.")]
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
    ignore_lengths: IgnoreLengths = False,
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
    false_negative: FalseNegative = 0.0,
    false_positive: FalsePositive = 0.0,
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
