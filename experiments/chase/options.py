"""The keywords of each chase call, which are also its command's options. `Rules` declares the rest."""

from typing import Annotated, Any, TypedDict

from experiments.runner.options import HostOptions, OutPath, OverwriteOption, SeedOption, StudyOptions
from model.chase.rules import Rules
from model.core.parameters import PROBABILITY
from model.keywords import MapKeywords
from model.support.options import Option, counting

MAX_GRAPHS = 100_000
MAX_GAMES = 10**12


class RingOptions(TypedDict, total=False):
    nodes: Annotated[int, Option("Nodes of a generated ring.", default=50)]
    reach: Annotated[int, Option("The ring's longest chord.", default=5)]
    max_degree: Annotated[int, Option("The ring's greatest degree.", default=3)]


class GraphOptions(RingOptions, MapKeywords, SeedOption, total=False):
    graph: Annotated[Any, Option("Play on this one graph, and not on generated rings.", "FILE")]
    model: Annotated[
        Any,
        Option("A `Model`: its map and sensor, and its motion and start as the prey's.", python_only=True),
    ]
    transition: Annotated[Any, Option("A model's name for `prey`.", python_only=True)]


WORLD = GraphOptions, Rules


class OneGraph(TypedDict, total=False):
    graph_index: Annotated[int, Option("Which of the seed's generated graphs, from 0.", default=0)]


class RunOptions(StudyOptions, total=False):
    graphs: Annotated[int, Option("Generated graphs.", default=100, check=counting(1, MAX_GRAPHS))]
    games: Annotated[int, Option("Games on each graph.", default=1000, check=counting(1, MAX_GAMES))]
    per_game: Annotated[bool, Option("Keep each game's outcome and length too.", default=False)]


class SettingsOption(TypedDict, total=False):
    hidden: Annotated[
        Any,
        Option("What is hidden from agents with no number.", "LIST", default_text="none,prey,predator,both"),
    ]


class SettingOption(TypedDict, total=False):
    hidden: Annotated[str, Option("What is hidden: none, prey, predator or both.", "SETTING", "both")]


class PlayOptions(OneGraph, SettingOption, HostOptions, OverwriteOption, total=False):
    game: Annotated[int, Option("Which game on that graph, from 0.", default=0, check=counting(0, MAX_GAMES))]
    positions: Annotated[Any, Option("Start on these nodes.", "AGENT,PREY,PREDATOR", default_text="random")]
    out: Annotated[OutPath, Option("Store the game as .nc, or replay it as .html or .gif.", "FILE")]


class SolveOptions(OneGraph, OverwriteOption, total=False):
    out: Annotated[OutPath, Option("Store the values of every state and move.", "FILE.nc")]


class ExactOptions(OneGraph, HostOptions, total=False):
    """Of `exact`."""


class ExportOptions(OneGraph, SettingOption, OverwriteOption, total=False):
    discount: Annotated[
        float, Option("What a win is worth a round later.", default=0.999, check=PROBABILITY.number)
    ]
