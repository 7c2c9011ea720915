"""Playing many games, in batches that any worker can take, and adding up what happened."""

import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from experiments.chase.entrants import Entrant
from experiments.chase.players import Player, seat
from experiments.chase.scenario import Scenario
from experiments.runner.folders import RunFolder
from experiments.runner.parallel import Compute, run_tasks
from experiments.runner.watchdog import Hung
from model.arrays import Integers
from model.chase.game import WIN

COUNTS = ("wins", "losses", "timeouts", "total_rounds", "prey_known_rounds", "predator_known_rounds")


@dataclass(frozen=True)
class Experiment:
    """Every entrant plays the same games, in each scenario."""

    entrants: list[Entrant]
    scenarios: list[Scenario]
    graphs: int
    games: int
    patience: float
    token: str = field(default_factory=lambda: uuid.uuid4().hex)  # tells a worker's experiments apart

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The entrants that share a setting, and so can be compared game by game."""
        pairs = combinations(range(len(self.entrants)), 2)
        return [(a, b) for a, b in pairs if self.entrants[a].hidden == self.entrants[b].hidden]

    @property
    def compiled(self) -> bool:
        return not any(entrant.plugin for entrant in self.entrants)


class Tally(NamedTuple):
    counts: Integers  # (scenario, graph, entrant, COUNTS)
    only_won: Integers  # (scenario, graph, pair, 2) the games that only the first, or only the second, won
    stopped: dict[str, str]  # the agents that hung, each with its report


class _Batch(NamedTuple):
    experiment: Experiment
    scenario: int
    graph: int
    first: int
    games: int


def play_all(experiment: Experiment, compute: Compute, folder: RunFolder | None) -> Tally:
    shape = len(experiment.scenarios), experiment.graphs
    counts = np.zeros((*shape, len(experiment.entrants), len(COUNTS)), np.int64)
    tally = Tally(counts, np.zeros((*shape, len(experiment.pairs), 2), np.int64), {})
    size = _batch_size(experiment)
    total = shape[0] * shape[1] * -(-experiment.games // size)
    batches = _batches(experiment, size)
    try:
        for batch, result in run_tasks(
            _play, batches, total, compute, compiled=experiment.compiled, folder=folder
        ):
            tally.counts[batch.scenario, batch.graph] += result["counts"]
            tally.only_won[batch.scenario, batch.graph] += np.array(result["only_won"], int).reshape(-1, 2)
            for name, report in result["stopped"].items():
                tally.stopped.setdefault(name, report)
    finally:
        vars(_worker).clear()
    return tally


def _batch_size(experiment: Experiment) -> int:
    """Small enough to share out a single graph and to bound memory; large enough to be worth sending."""
    share = experiment.games * experiment.graphs * len(experiment.scenarios) // 32
    size = min(max(share, 1000), 10_000) if experiment.compiled else min(max(share, 100), 2000)
    # A game's cost grows with the square of the graph: longer games, and dearer rounds.
    nodes = max(scenario.nodes for scenario in experiment.scenarios)
    return max(1, min(size, 4 * 10**8 // nodes**2))


def _batches(experiment: Experiment, size: int) -> Iterator[_Batch]:
    for scenario, graph in product(range(len(experiment.scenarios)), range(experiment.graphs)):
        for first in range(0, experiment.games, size):
            yield _Batch(experiment, scenario, graph, first, min(size, experiment.games - first))


_worker = threading.local()


def _players(batch: _Batch) -> Iterator[Player]:
    """A worker keeps its players for more games on the same graph, since the planner is slow to seat."""
    experiment, key = batch.experiment, (batch.experiment.token, batch.scenario, batch.graph)
    if getattr(_worker, "key", None) != key:
        _worker.key, _worker.players = key, {}
        _worker.graph = experiment.scenarios[batch.scenario].graph(batch.graph)
    for index, entrant in enumerate(experiment.entrants):
        scenario = experiment.scenarios[batch.scenario]
        player = _worker.players.get(index) or seat(entrant, scenario, _worker.graph, batch.graph)
        if batch.games < experiment.games:
            _worker.players[index] = player
        yield player


def _play(batch: _Batch) -> dict[str, Any]:
    experiment = batch.experiment
    if getattr(_worker, "token", None) != experiment.token:
        _worker.token, _worker.stopped = experiment.token, {}
    counts, won = [], []
    for player in _players(batch):
        results = np.zeros((batch.games, 4), np.int64)
        try:
            if player.entrant.name not in _worker.stopped:
                results = player.play_games(batch.first, batch.games, experiment.patience)
        except Hung as hang:
            _worker.stopped[player.entrant.name] = str(hang)
        counts.append(
            [*np.bincount(results[:, 0], minlength=3).tolist(), *np.einsum("gc->c", results)[1:].tolist()]
        )
        won.append(results[:, 0] == WIN)
    only_won = [[int(np.sum(won[a] > won[b])), int(np.sum(won[b] > won[a]))] for a, b in experiment.pairs]
    return {"counts": counts, "only_won": only_won, "stopped": dict(_worker.stopped)}
