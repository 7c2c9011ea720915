"""The keywords of each capture call, which are also its command's options."""

from typing import Annotated, Any, TypedDict

from experiments.runner.options import (
    ClusterOptions,
    HostOptions,
    OutPath,
    OverwriteOption,
    SeedOption,
    StudyOptions,
)
from model.capture import MAX_MOVES, MOVES, RULES
from model.errors import check_probability
from model.support.options import Option, choice, counting

TEAM_HELP = "A team's name, file.py:Class, or a contest's myTeam.py; with any +key=value."

Team = str | type  # or a functools.partial of a class


class Conditions(TypedDict, total=False):
    """The terms of a game."""

    rules: Annotated[
        str,
        Option("berkeley keeps that engine's two quirks.", "fixed|berkeley", "fixed", check=choice(*RULES)),
    ]
    moves: Annotated[
        int,
        Option("The move limit, for all four agents together.", default=MOVES, check=counting(1, MAX_MOVES)),
    ]
    time_limits: Annotated[bool, Option("Forfeit by the contest's clock.", default=False)]


class GameOptions(Conditions, SeedOption, HostOptions, total=False):
    """Of a call that plays one game."""


class PlayOptions(GameOptions, ClusterOptions, OverwriteOption, total=False):
    games: Annotated[int, Option("How many games to play.", default=1, check=counting(1, 1_000_000))]
    out: Annotated[OutPath, Option("Record the first game as .nc, or replay it as .html or .gif.", "FILE")]


class TournamentOptions(GameOptions, StudyOptions, total=False):
    games: Annotated[
        int, Option("For each pair on each maze, changing colours.", default=2, check=counting(1, 100_000))
    ]


class TrainingOptions(SeedOption, HostOptions, OverwriteOption, total=False):
    games: Annotated[
        int, Option("Training games, each on a new maze.", default=200, check=counting(1, 10**7))
    ]
    alpha: Annotated[float, Option("The learning rate.", default=0.05, check=check_probability)]
    gamma: Annotated[float, Option("The discount.", default=0.6, check=check_probability)]
    epsilon: Annotated[
        float, Option("The share of moves made at random.", default=0.05, check=check_probability)
    ]
    opponent: Annotated[Team, Option(TEAM_HELP, "TEAM", "baseline")]
    init: Annotated[Any, Option("Start from these weights, and not from zero.", "weights.json")]
    test_mazes: Annotated[
        int, Option("Unseen mazes behind each point of the curve.", default=10, check=counting(1, 10_000))
    ]


class TrackerOptions(SeedOption, ClusterOptions, OverwriteOption, total=False):
    team: Annotated[Team, Option(TEAM_HELP, "TEAM", "hybrid")]
    opponent: Annotated[Team, Option("The team that is tracked.", "TEAM", "random")]
    games: Annotated[
        int, Option("How many games, each on a new maze.", default=100, check=counting(1, 100_000))
    ]
    particles: Annotated[int, Option("For each opponent.", default=300, check=counting(1, 1_000_000))]
    out: Annotated[OutPath, Option("Draw the results here.", "figure.png")]


class ExportOptions(SeedOption, OverwriteOption, total=False):
    engine: Annotated[
        str, Option("Whose contest it is for.", "berkeley|upf", "berkeley", check=choice("berkeley", "upf"))
    ]
    rules: Annotated[
        str | None, Option("The rules.", "fixed|berkeley", default_text="the engine's", check=choice(*RULES))
    ]
