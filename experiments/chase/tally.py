"""Playing many games, in tasks that any worker can take, and adding up what happened."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from experiments.chase.entrants import Entrant
from experiments.chase.players import Player, seat
from experiments.chase.scenario import Scenario
from experiments.runner.intervals import difference_interval, rate_interval
from experiments.runner.watchdog import Stopped
from model.chase.game import OUTCOMES, WIN
from model.chase.rules import SETTINGS
from model.support.arrays import Integers

COUNTS = ("wins", "losses", "timeouts", "total_rounds", "prey_known_rounds", "predator_known_rounds")
_CELL = ("agent", "hidden")
_PAIR = ("agent", "rival", "hidden")

Task = tuple[int, int, int]  # a scenario, a graph, and the first of some games there


class Tally(NamedTuple):
    counts: Integers  # (scenario, graph, entrant, COUNTS)
    only_won: Integers  # (scenario, graph, pair, 2) the games that only the first, or only the second, won
    each_game: Integers  # (scenario, graph, entrant, game, 2) its outcome and rounds, if they are kept
    stopped: dict[str, str]  # the agents that hung or crashed, each with its report


@dataclass(frozen=True)
class Experiment:
    """Every entrant plays the same games, in each scenario."""

    entrants: list[Entrant]
    scenarios: list[Scenario]
    graphs: int
    games: int
    per_game: bool

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The entrants that share a setting, and so can be compared game by game."""
        pairs = combinations(range(len(self.entrants)), 2)
        return [(a, b) for a, b in pairs if self.entrants[a].hidden == self.entrants[b].hidden]

    @cached_property
    def firsts(self) -> range:
        """Each task's first game. Its games are few enough to share out one graph, and to bound memory."""
        share = self.games * self.graphs * len(self.scenarios) // 32
        fewest, most = (100, 2000) if any(entrant.plugin for entrant in self.entrants) else (1000, 10_000)
        # A game's cost grows with the square of the graph: longer games, and dearer rounds.
        nodes = max(scenario.nodes for scenario in self.scenarios)
        return range(0, self.games, max(1, min(max(share, fewest), most, 4 * 10**8 // nodes**2)))

    def tasks(self) -> Iterator[Task]:
        for scenario, graph in product(range(len(self.scenarios)), range(self.graphs)):
            yield from ((scenario, graph, first) for first in self.firsts)

    def play(self, task: Task) -> list[Any]:
        """A task's part of each field of the `Tally`."""
        count = min(self.firsts.step, self.games - task[2])
        results = np.zeros((len(self.entrants), count, 4), np.int64)
        stopped: dict[str, str] = {}
        for index, player in enumerate(self._players(*task[:2])):
            try:
                player.play_games(task[2], results[index])
            except Stopped as stop:
                results[index] = 0
                stopped.setdefault(player.entrant.name, str(stop))
        outcomes = [np.bincount(games[:, 0], minlength=3) for games in results]
        counts = np.hstack([outcomes, np.einsum("egc->ec", results)[:, 1:]])
        won = results[:, :, 0] == WIN
        only_won = [[int(np.sum(won[a] > won[b])), int(np.sum(won[b] > won[a]))] for a, b in self.pairs]
        each_game = results[:, :, :2].ravel().tolist() if self.per_game else []
        return [counts.tolist(), only_won, each_game, stopped]

    def add_up(self, played: Iterator[tuple[Task, list[Any]]]) -> Tally:
        shape = len(self.scenarios), self.graphs, len(self.entrants)
        tally = Tally(
            np.zeros((*shape, len(COUNTS)), np.int64),
            np.zeros((*shape[:2], len(self.pairs), 2), np.int64),
            np.zeros((*shape, self.games * self.per_game, 2), np.int64),
            {},
        )
        for (scenario, graph, first), (counts, only_won, each_game, stopped) in played:
            tally.counts[scenario, graph] += counts
            tally.only_won[scenario, graph] += only_won or 0
            if each_game:
                games = slice(first, first + self.firsts.step)
                tally.each_game[scenario, graph, :, games] = np.reshape(each_game, (shape[2], -1, 2))
            for name, report in stopped.items():
                tally.stopped.setdefault(name, report)
        return tally

    def _players(self, scenario: int, graph: int) -> Iterator[Player]:
        """A worker keeps its players for more games on the same graph, since the planner is slow to seat."""
        kept = self._kept
        if getattr(kept, "place", None) != (scenario, graph):
            kept.graph = self.scenarios[scenario].graph(graph)
            kept.place = scenario, graph
            kept.players = {}
        for index, entrant in enumerate(self.entrants):
            player = kept.players.get(index) or seat(entrant, self.scenarios[scenario], kept.graph, graph)
            if len(self.firsts) > 1:
                kept.players[index] = player
            yield player

    @cached_property
    def _kept(self) -> threading.local:
        return threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_kept"}


def as_dataset(experiment: Experiment, tally: Tally, scenario: int) -> xr.Dataset:
    """Where an agent does not play a setting, its counts are 0 and its rates NaN."""
    kept = {index: each for index, each in enumerate(experiment.entrants) if each.name not in tally.stopped}
    agents = list(dict.fromkeys(entrant.name for entrant in kept.values()))
    settings = [name for name in SETTINGS if any(entrant.hidden == name for entrant in kept.values())]
    cell = {index: (agents.index(each.name), settings.index(each.hidden)) for index, each in kept.items()}

    counts = np.zeros((len(COUNTS), len(agents), len(settings), experiment.graphs), np.int64)
    interval = np.full((len(agents), len(settings), 2), np.nan)
    per_graph = np.full(experiment.graphs, experiment.games)
    for index, at in cell.items():
        counts[:, *at] = tally.counts[scenario, :, index].T
        interval[at] = rate_interval(counts[0, *at], per_graph)

    gaps = np.full((len(agents), len(agents), len(settings), 2), np.nan)
    for (a, b), only_won in zip(experiment.pairs, tally.only_won[scenario].transpose(1, 2, 0), strict=True):
        if a in cell and b in cell:
            (first, setting), (second, _) = cell[a], cell[b]
            low, high = difference_interval(only_won[0], only_won[1], per_graph)
            gaps[first, second, setting], gaps[second, first, setting] = (low, high), (-high, -low)

    games = counts[:3].sum(axis=0)
    wins, _, _, rounds, prey_known, predator_known = counts.sum(axis=-1)
    with np.errstate(invalid="ignore"):
        win_rate, mean_rounds = wins / games.sum(axis=-1), rounds / games.sum(axis=-1)
        known = prey_known / rounds, predator_known / rounds
    results = xr.Dataset(
        {
            "win_rate": (_CELL, win_rate),
            "interval": ((*_CELL, "bound"), interval),
            "mean_rounds": (_CELL, mean_rounds),
            "prey_known": (_CELL, known[0]),
            "predator_known": (_CELL, known[1]),
            "difference": (_PAIR, np.where(np.isnan(gaps[..., 0]), np.nan, win_rate[:, None] - win_rate)),
            "difference_interval": ((*_PAIR, "bound"), gaps),
            "games": ((*_CELL, "graph"), games),
            **{name: ((*_CELL, "graph"), values) for name, values in zip(COUNTS, counts, strict=True)},
        },
        {
            "agent": agents,
            "rival": agents,
            "hidden": settings,
            "graph": np.arange(experiment.graphs),
            "bound": ["low", "high"],
        },
    )
    if experiment.per_game:
        length = np.zeros((*games.shape, experiment.games), np.int64)
        outcome = length - 1
        for index, at in cell.items():
            outcome[at], length[at] = np.moveaxis(tally.each_game[scenario, :, index], -1, 0)
        each = *_CELL, "graph", "game"
        results["outcome"], results["rounds"] = (each, np.array([*OUTCOMES, ""])[outcome]), (each, length)
        results["outcome"].encoding = {"dtype": "S1", "zlib": True}  # or each word takes 40 bytes on disk
        results["game"] = np.arange(experiment.games)
    return results
