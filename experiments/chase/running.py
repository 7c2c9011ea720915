"""Many games of the chase: a run, a sweep, true against assumed models, and the defective drone.

Each lists its scenarios, and `_conduct` does the rest:

    1. `Experiment.tasks` cuts the games into tasks, which the runner's `Study` shares among the workers.
    2. `Experiment.play` has each agent play a task's games, by the loop in `agents.chase.referee`.
    3. `Experiment.add_up` counts what happened, and `_as_dataset` labels the counts.
"""

import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from experiments.chase.entrants import Agents, Entrant, parse_entrants, parse_settings
from experiments.chase.options import WORLD, RingOptions, RunOptions, SettingOption, SettingsOption
from experiments.chase.players import Player, seat
from experiments.chase.report import csv_rows, draw_results
from experiments.chase.scenario import Scenario, as_attribute, split_keywords
from experiments.chase.solving import optima
from experiments.report.protection import writes_files
from experiments.report.results import folder_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.intervals import difference_interval, rate_interval
from experiments.runner.plugins import listed
from experiments.runner.study import Study, leave_out
from experiments.runner.watchdog import Stopped
from model.chase.game import OUTCOMES, WIN
from model.chase.rules import ANIMALS, DETECTOR, SETTINGS, read_number
from model.core.motion import Motion
from model.core.nodes import node_coordinate
from model.core.priors import as_text, is_prior
from model.errors import InputError, check_count
from model.support.arrays import Integers
from model.support.options import declared, documents, note_unused

MAX_KEPT_GAMES = 10_000_000  # with `per_game`, for all agents together
FILES = folder_files("win_rates.png", draw_results, results=csv_rows)

_OF_MODEL = (*ANIMALS, "distraction", *DETECTOR)
_VARIABLE = (*_OF_MODEL, *declared(RingOptions), "flee_radius", "rounds", "predator_start", "shared_node")

COUNTS = ("wins", "losses", "timeouts", "total_rounds", "prey_known_rounds", "predator_known_rounds")
_CELL = ("agent", "hidden")
_PAIR = ("agent", "rival", "hidden")

Variation = str | Mapping[str, Sequence[Any]]
Task = tuple[int, int, int]  # a scenario, a graph, and the first of some games there


@writes_files
@documents(SettingsOption, RunOptions, *WORLD)
def run(agents: Agents = "1-8", **keywords: Any) -> xr.Dataset:
    """Play the same games with each agent, and compare their win rates.

    agents: numbers from 1 to 8 and their ranges, planner, file.py:Class, classes or partials of classes.
    """
    options, scenario = split_keywords(keywords, SettingsOption, RunOptions)
    return _conduct(agents, options, scenario, {}, [scenario])


@writes_files
@documents(SettingsOption, RunOptions, *WORLD)
def sweep(vary: Variation, agents: Agents = "1-8", **keywords: Any) -> xr.Dataset:
    """`run` for each value of one parameter.

    vary: the parameter and its values, as {"distraction": [0, 0.2]} or "distraction=0,0.2".
    agents: as for `run`.
    """
    name, values = _parse_variation(vary, _VARIABLE)
    note_unused(keywords, [name], "it is varied")
    options, base = split_keywords(keywords, SettingsOption, RunOptions)
    scenarios = [base.but({name: value}) for value in values.values()]
    return _conduct(agents, options, base, {name: list(values)}, scenarios, **{name: None})


@writes_files
@documents(SettingOption, RunOptions, *WORLD)
def cross(
    vary: Variation,
    agents: Agents = "8,planner",
    *,
    assumed: str | Sequence[Any] | None = None,
    **keywords: Any,
) -> xr.Dataset:
    """`run` for each true value of one parameter of the model, with agents that assume each of its values.

    vary: the parameter and its true values, as {"distraction": [0, 0.4]} or "distraction=0,0.4".
    agents: as for `run`.
    assumed: the values that agents assume, which may be priors. By default they are the true ones.
    """
    name, truths = _parse_variation(vary, _OF_MODEL)
    beliefs = truths if assumed is None else _labelled(name, assumed)
    note_unused(keywords, [name], "it is varied")
    options, base = split_keywords(keywords, SettingOption, RunOptions)
    assume = base.rules.assume or {}
    if name in assume:
        raise InputError(f"`assume=` fixes {name}, which is varied; give its values as `assumed=`")
    scenarios = [
        base.but({name: truth, "assume": assume | {name: belief}})
        for truth, belief in product(truths.values(), beliefs.values())
    ]
    axes = {"true": list(truths), "assumed": list(beliefs)}
    return _conduct(agents, options, base, axes, scenarios, crossed=name, **{name: None})


@writes_files
@documents(RunOptions, *WORLD)
def drone(agents: Agents = "7,8,planner", **keywords: Any) -> xr.Dataset:
    """With both animals hidden: a perfect drone, a defect that is ignored, and one that is allowed for.

    The defect is `false_negative` and `false_positive`; if neither is given, 10% misses.

    agents: as for `run`.
    """
    note_unused(keywords, ["assume_perfect_drone"], "drone plays both with and without it")
    options, base = split_keywords(keywords, RunOptions)
    if base.rules.sensor is not None:
        raise InputError("drone compares error rates, so it cannot take `sensor=`")
    if not base.rules.sensor_keywords.keys() & {"false_negative", "false_positive"}:
        base = base.but({"false_negative": 0.1})
    cases: dict[str, dict[str, Any]] = {
        "perfect": {"false_negative": 0.0, "false_positive": 0.0},
        "defect ignored": {"assume_perfect_drone": True},
        "defect allowed for": {"assume_perfect_drone": False},
    }
    scenarios = [base.but(changes) for changes in cases.values()]
    return _conduct(agents, options | {"hidden": "both"}, base, {"drone": list(cases)}, scenarios)


def _conduct(
    agents: Agents,
    options: dict[str, Any],
    base: Scenario,
    axes: dict[str, list[Any]],
    scenarios: list[Scenario],
    **facts: Any,
) -> xr.Dataset:
    """There is a scenario for each combination of the labels on the `axes`. `facts` amend the attributes."""
    entrants = parse_entrants(agents, options["hidden"])
    if options["hidden"] and not {each.hidden for each in entrants} & set(parse_settings(options["hidden"])):
        warnings.warn("a numbered agent plays only its own setting, whatever is to be hidden", stacklevel=3)
    graphs = 1 if base.own_graph else options["graphs"]
    games = options["games"]
    per_game = bool(options["per_game"])
    if per_game:
        kept = len(scenarios) * len(entrants) * graphs * games
        check_count("the number of games that `per_game=True` keeps", kept, 1, MAX_KEPT_GAMES)
    experiment = Experiment(entrants, scenarios, graphs, games, per_game)
    names = list(dict.fromkeys(entrant.name for entrant in entrants))
    users = {entrant.name: entrant.plugin.fingerprint for entrant in entrants if entrant.plugin}
    attributes = stamp(
        "chase-results",
        agents=",".join(names),
        settings=",".join(dict.fromkeys(entrant.hidden for entrant in entrants)),
        agent_digests=",".join(users.values()) or None,
        graphs=graphs,
        games_per_graph=games,
        per_game=per_game or None,
        **base.parameters(**facts),
        varied=",".join(axes) or None,
    )

    def summarise(played: Iterator[Any]) -> xr.Dataset:
        tally = experiment.add_up(played)
        stopped = leave_out(tally.stopped, names)
        datasets = [_as_dataset(experiment, tally, index) for index in range(len(scenarios))]
        if graphs == 1:
            for dataset, scenario in zip(datasets, scenarios, strict=True):
                dataset["optimum"] = "hidden", optima(scenario, dataset["hidden"].values.tolist())
        if per_game and "rounds" in axes:  # the swept limit takes that name
            datasets = [dataset.rename(rounds="game_rounds") for dataset in datasets]
        results = _stacked(datasets, axes)
        if graph := base.own_graph:
            results["edges"] = ("edge", "end"), node_coordinate(graph.labels)[graph.edges]
        return results.assign_attrs(attributes | stopped)

    return Study(
        parameters={**attributes, "values": [label for labels in axes.values() for label in labels]},
        tasks=experiment.tasks(),
        count=len(scenarios) * graphs * len(experiment.firsts),
        play=experiment.play,
        summarise=summarise,
        files=FILES,
        users=users,
        agents_in=lambda task: names,
        compiled=True,
        most_stops=1,
        defaults=Scenario().parameters(),
    ).conduct(Compute.of(options), options["out"])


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


def _as_dataset(experiment: Experiment, tally: Tally, scenario: int) -> xr.Dataset:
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


def _stacked(datasets: list[xr.Dataset], axes: dict[str, list[Any]]) -> xr.Dataset:
    """The scenarios' datasets as one, with a dimension for each axis. The last axis varies fastest."""
    for name, labels in reversed(axes.items()):
        axis = xr.DataArray(labels, dims=name, name=name)
        firsts = range(0, len(datasets), len(labels))
        datasets = [xr.concat(datasets[first : first + len(labels)], axis) for first in firsts]
    [whole] = datasets
    return whole


def _parse_variation(vary: Variation, variable: Sequence[str]) -> tuple[str, dict[Any, Any]]:
    """The parameter, and its values by their labels."""
    if isinstance(vary, str):
        name, _, text = vary.partition("=")
        vary = {name: text}
    if not isinstance(vary, Mapping) or len(vary) != 1:
        raise InputError("`vary=` takes exactly one parameter and its values, as in distraction=0,0.4")
    [(name, values)] = vary.items()
    parameter = str(name).strip().lower().lstrip("-").replace("-", "_")
    if parameter not in variable:
        names = ", ".join(known.replace("_", "-") for known in variable)
        raise InputError(f"`vary=`: cannot vary {name!r}; expected one of {names}")
    return parameter, _labelled(name, values)


def _labelled(name: str, values: Any) -> dict[Any, Any]:
    """From a list, or from text with commas. The labels are numbers if all the values are, and else text."""
    if isinstance(values, str):
        words = [word.strip() for word in values.split(",") if word.strip()]
        values = [int(word) if word.isdigit() else read_number(word) for word in words]
    values = [each.item() if isinstance(each, np.generic) else each for each in listed(values)]
    if not values or not all(isinstance(each, Real | str | Motion) or is_prior(each) for each in values):
        raise InputError(f"`vary=`: expected values, as in {name}=V1,V2,…")
    if all(isinstance(each, Real) for each in values):
        return {each: each for each in values}
    labelled = {as_text(as_attribute(each)): each for each in values}
    if len(labelled) < len(set(map(id, values))) and not all(isinstance(each, Real | str) for each in values):
        raise InputError(f"two values of {name} have the same name; give each once")
    return labelled
