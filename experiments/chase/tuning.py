"""Tuning the planner's constants, on graphs that no run uses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from agents.chase.beliefs import Beliefs
from agents.chase.planner.policy import Planner, choose_move, choose_survey
from agents.chase.planner.preparation import prepare
from agents.chase.planner.tuning import Tuning
from agents.chase.referee import ROUND, Match, game_loop, new_match
from experiments.output.protection import writes_files
from experiments.output.storage import check_writable, save_dataset, stamp
from experiments.runner.parallel import Compute, run_tasks
from model.arrays import Floats
from model.chase.game import PREDATOR, PREY, Arena, new_arena
from model.chase.ring import ring_with_chords
from model.chase.rules import Rules
from model.compiled import kernel
from model.errors import check_count
from model.io.text import FilePath
from model.motion import CSC
from model.random import Stream, new_stream
from model.transitions import columns_at

CANDIDATES = {
    "discount": (0.92, 0.95, 0.97),
    "impatience": (3e-4, 1e-3, 3e-3),
    "impatience_in_sight": (1e-5, 1e-4, 1e-3),
    "impatience_with_defect": (2e-3, 5e-3, 1.5e-2),
    "pull_decay": (0.3, 0.5, 0.8),
    "pull_share": (0.1, 0.3, 0.6),
    "curiosity": (1e-6, 1e-5, 1e-4),
    "exploration": (0.05, 0.15, 0.3),
}
CASES = {
    "predator": Rules(hidden="predator"),
    "both": Rules(hidden="both"),
    "misses": Rules(hidden="both", false_negative=0.1),
}
MOST_ROUNDS = 34
WORTH_CHANGING = 0.98  # smaller gains are within the noise


@writes_files
def tune(
    *,
    graphs: int = 20,
    games: int = 1500,
    workers: int | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> xr.Dataset:
    """One pass of coordinate descent from the current constants. `best(constant)` holds the best ones found.

    It minimises the geometric mean of the losses in three cases, with games of at most 34 rounds on average.
    """
    size = check_count("--graphs", graphs), check_count("--games", games)
    best, compute = Tuning(), Compute(workers)
    if out is not None:
        check_writable(out, ".nc")
    trials = {"current": _measure(best, *size, compute)}
    record = _score(trials["current"])
    for name, values in CANDIDATES.items():
        for value in (value for value in values if value != getattr(Tuning(), name)):
            candidate = best._replace(**{name: value})
            measured = trials[f"{name}={value:g}"] = _measure(candidate, *size, compute)
            if _score(measured) < WORTH_CHANGING * record:
                best, record = candidate, _score(measured)
    losses, rounds = np.array(list(trials.values())).transpose(2, 0, 1)
    tuned = xr.Dataset(
        {
            "loss_rate": (("trial", "case"), losses),
            "mean_rounds": (("trial", "case"), rounds),
            "best": ("constant", list(best)),
        },
        {"trial": list(trials), "case": list(CASES), "constant": list(best._fields)},
        stamp("chase-tuning", graphs=size[0], games_per_graph=size[1], **Tuning()._asdict()),
    )
    if out is not None:
        save_dataset(tuned, out)
    return tuned


def _score(measured: Floats) -> float:
    losses, rounds = measured.T
    return float(losses.prod() ** (1 / len(losses)) * max(1, rounds.max() / MOST_ROUNDS) ** 10)


def _measure(tuning: Tuning, graphs: int, games: int, compute: Compute) -> Floats:
    """(case, 2): the loss rate and the mean rounds."""

    def on_graph(index: int) -> Floats:
        return np.array(list(_play_cases(tuning, index, games)))

    totals = [result for _, result in run_tasks(on_graph, range(graphs), graphs, compute, compiled=True)]
    return np.sum(totals, axis=0) / (graphs * games)  # type: ignore[no-any-return]


def _play_cases(tuning: Tuning, index: int, games: int) -> Iterator[Floats]:
    graph = ring_with_chords(seed=f"tuning/{index}")
    for rules in CASES.values():
        meter = _Meter(prepare(graph, rules, tuning), np.zeros(2))
        _play_games(meter, new_match(new_arena(graph, rules), new_stream(-2, index)), games)
        yield meter.totals


class _Meter(NamedTuple):
    planner: Planner
    totals: Floats  # expected losses, and rounds


@kernel
def _survey(meter: _Meter, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    return choose_survey(meter.planner, arena, beliefs, dice)


@kernel
def _move(meter: _Meter, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    """Losses are too rare to count, so add up each round's exact chance of one, which varies far less."""
    node = choose_move(meter.planner, arena, beliefs, dice)
    prey, predator = beliefs.now[PREY], beliefs.now[PREDATOR]
    no_catch = (
        1 - prey[node] - _arrival(columns_at(arena.motions[PREY], node, arena.distance[node]), prey, node)
    )
    meter.totals[0] += predator[node] + no_catch * _arrival(
        columns_at(arena.motions[PREDATOR], node, arena.distance[node]), predator, node
    )
    return node


@kernel
def _arrival(transition: CSC, belief: Floats, node: int) -> float:
    arriving = 0.0
    for entry in range(transition.start[node], transition.start[node + 1]):
        if transition.source[entry] != node:
            arriving += belief[transition.source[entry]] * transition.probability[entry]
    return arriving


_play = game_loop(_survey, _move)


@kernel
def _play_games(meter: _Meter, match: Match, games: int) -> None:
    for game in range(games):
        _play(meter, match, game)
        meter.totals[1] += match.log[ROUND]
