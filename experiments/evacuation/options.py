"""The keywords of each evacuation call, which are also its command's options."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Annotated, TypedDict

from experiments.runner.options import HostOptions, OutPath, OverwriteOption, SeedOption, StudyOptions
from model.errors import InputError
from model.evacuation.scenario import check_amount
from model.support.options import Option, counting


def _check_weight(name: str, weight: float) -> float:
    if not (isinstance(weight, Real) and math.isfinite(weight)):
        raise InputError(f"{name} must be a finite number, not {weight!r}")
    return float(weight)


def _check_weights(name: str, weights: Sequence[float] | str) -> list[float]:
    if isinstance(weights, str):
        try:
            weights = [float(word) for word in re.split(r"\s*,\s*|\s+", weights.strip())]
        except ValueError:
            raise InputError(f"{name}: expected numbers, such as -1,-100,-10000, not {weights!r}") from None
    return list(dict.fromkeys(_check_weight(name, weight) for weight in weights))


class _Drag(TypedDict, total=False):
    k: Annotated[
        float, Option("A road of weight w takes w·(1 + K·people on board).", "K", 0.0, check=check_amount)
    ]


class _World(SeedOption, _Drag, total=False):
    pass


class _Memory(TypedDict, total=False):
    memory: Annotated[int, Option("MiB for the nodes of one search.", "MIB", 1024, check=counting(1, 65_536))]


class _Files(OverwriteOption, total=False):
    out: Annotated[OutPath, Option("Store every step here, or show them: .nc, .html or .gif.", "run.nc")]
    route_map: Annotated[OutPath, Option("Draw the routes here: PNG, SVG or PDF.", python_only=True)]  # --map


class Conditions(_World, _Memory, total=False):
    """All that decides a run, besides its scenario and its agents."""

    vandal_wait: Annotated[int, Option("No-ops before each block.", "V", 1, check=counting(0))]
    expansions: Annotated[
        int, Option("Expansions in each search of realtime.", "L", 10, check=counting(1, 10**12))
    ]
    budget: Annotated[
        int | None,
        Option(
            "Expansions in a search of astar, greedy-search or planner.",
            default_text="by the size",
            check=counting(1, 10**12),
        ),
    ]
    max_steps: Annotated[int, Option("Stop after this many actions.", default=100_000, check=counting())]


class RunOptions(Conditions, HostOptions, _Files, total=False):
    f: Annotated[
        float, Option("The weight in P = f·saved + expansions.", default=-100.0, check=_check_weight)
    ]


class ComparisonOptions(Conditions, StudyOptions, total=False):
    f: Annotated[
        Sequence[float] | str,
        Option("The weights in P.", "LIST", (-1.0, -100.0, -10_000.0), "-1,-100,-10000", _check_weights),
    ]
    worlds: Annotated[
        int,
        Option("With floods, how many worlds to draw of each scenario.", "N", 100, check=counting(1, 10**6)),
    ]


class SolveOptions(_Drag, _Memory, total=False):
    start: Annotated[
        int | None, Option("Where the vehicle starts.", "VERTEX", default_text="as the file says")
    ]
    budget: Annotated[int, Option("Expansions for the proof.", default=10_000_000, check=counting(1, 10**12))]


class GameOptions(_World, _Files, total=False):
    depth: Annotated[
        int | None, Option("Cut off after this many moves.", default_text="the end", check=counting())
    ]
    human: Annotated[int | None, Option("Play this side yourself.", "1|2", check=counting(1, 2))]
    budget: Annotated[
        int | None,
        Option(
            "Expansions before the tree counts as too large.", default_text="by the size", check=counting()
        ),
    ]
    max_steps: Annotated[
        int, Option("Stop after this many actions.", default=10_000, check=counting(1, 10**6))
    ]
