"""The experiment: each agent alone on the same scenarios, compared on people saved, expansions and P."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from experiments.evacuation.entrants import Entrant, Placed, read_entrants
from experiments.evacuation.options import ComparisonOptions, Conditions
from experiments.evacuation.report import draw_comparison, mean_rows
from experiments.evacuation.runs import play_out
from experiments.report.protection import writes_files
from experiments.report.results import folder_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.plugins import digest, listed
from experiments.runner.study import Study, leave_out
from experiments.runner.watchdog import Stopped, blame
from model.errors import InputError, check_count
from model.evacuation.belief import Belief
from model.evacuation.generator import generate
from model.evacuation.scenario import Scenario, as_scenario
from model.evacuation.variables import Given, Values, format_values, read_values
from model.io.text import FilePath
from model.support.options import documents, note_unused, only, with_defaults

if TYPE_CHECKING:
    import xarray as xr

_FILES = folder_files("comparison.png", draw_comparison, results=mean_rows)
_FIGURES = {"saved": np.int64, "expansions": np.int64, "time": float, "optimal": bool}
_AGENTS = ("greedy", "greedy-search", "realtime", "astar")
_FLOOD_AGENTS = ("planner", "astar", "cautious")
_MOST_VERTICES = 10_000_000  # of all the generated maps

_generate_latest = lru_cache(maxsize=4)(generate)


@writes_files
@documents(ComparisonOptions)
def compare(
    scenarios: Sequence[Scenario | FilePath] | int = 20,
    agents: str | Sequence[Placed] | None = None,
    *,
    size: tuple[int, int, int] = (60, 12, 2),
    reports: Given = None,
    **keywords: Unpack[ComparisonOptions],
) -> xr.Dataset:
    """Run each agent alone on the same scenarios. An agent that hangs or crashes is left out.

    scenarios: A list, or how many to generate, with the seeds `seed`, `seed` + 1 and so on.
    agents: As for `run`. Default: greedy, greedy-search, realtime and astar; with floods, planner, astar and
        cautious.
    size: The vertices, sites and shelters of a generated scenario.
    reports: As for `run`. With floods, each figure is a mean over the worlds of `seed`, `seed` + 1 and so on.
    """
    options = with_defaults(keywords, ComparisonOptions)
    conditions = only(options, Conditions)
    compute = Compute.of(options)
    weights = list(options["f"])
    labels, cases = _cases(scenarios, size, options["seed"])
    flooded = [isinstance(case, Scenario) and case.floods is not None for case in cases]
    if not any(flooded):
        note_unused(keywords, ["worlds"], "no scenario has floods")
    worlds = [options["worlds"] if floods else 1 for floods in flooded]
    entrants = _enter_all((_FLOOD_AGENTS if any(flooded) else _AGENTS) if agents is None else agents)
    trials = _Trials(entrants, labels, cases, tuple(size), conditions, reports)
    for index in range(1 if isinstance(scenarios, int) else len(cases)):
        known = trials.check(index)
    generated = list(size) if isinstance(scenarios, int) else None
    parameters = {**conditions, "patience": compute.patience, "size": generated}
    parameters |= {"worlds": options["worlds"]} if any(flooded) else {}
    parameters |= {"reports": format_values(known)} if known else {}
    plugins = [entrant.plugin for entrant in entrants.values() if entrant.plugin]

    def summarise(played: Iterator[tuple[tuple[int, str, int], Any]]) -> xr.Dataset:
        figures: dict[str, list[Any]] = {name: [] for name in entrants}
        stopped: dict[str, str] = {}
        for (_, name, _), result in played:
            if isinstance(result, str):
                stopped.setdefault(name, result)
            figures[name].append(result)
        attributes = stamp("evacuation-comparison", **parameters, **leave_out(stopped, entrants))
        kept = {name: rows for name, rows in figures.items() if name not in stopped}
        return _label(kept, labels, weights, worlds if any(flooded) else None).assign_attrs(attributes)

    maps = digest(*map(_content, cases), *(plugin.fingerprint for plugin in plugins))
    return Study(
        parameters=parameters | {"agents": list(entrants), "f": weights, "scenarios": maps},
        tasks=(
            task for index, count in enumerate(worlds) for task in product([index], entrants, range(count))
        ),
        count=sum(worlds) * len(entrants),
        play=trials.play,
        summarise=summarise,
        files=_FILES,
        users=[plugin.name for plugin in plugins],
        agents_in=lambda task: [entrants[task[1]].name],
        compiled=True,
        most_stops=1,
        defaults=with_defaults({}, Conditions),
    ).conduct(compute, options["out"])


def _enter_all(agents: str | Sequence[Placed]) -> dict[str, Entrant]:
    entrants = read_entrants(listed(agents) if isinstance(agents, str) else agents)
    named = {each.name + ("" if each.start is None else f":{each.start}"): each for each in entrants}
    if "human" in (entrant.name for entrant in entrants) or len(named) < len(entrants):
        raise InputError("a comparison takes each agent once, and no human")
    return named


def _cases(
    scenarios: Sequence[Scenario | FilePath] | int, size: tuple[int, int, int], seed: int
) -> tuple[list[str], Sequence[Scenario | int]]:
    """Their labels, and each scenario or its seed."""
    if isinstance(scenarios, int):
        seeds = range(seed, seed + check_count("--scenarios", scenarios, 1, 100_000))
        check_count("--scenarios × --vertices", len(seeds) * max(size[0], 1), 1, _MOST_VERTICES)
        return [f"seed {each}" for each in seeds], seeds
    if isinstance(scenarios, str) or not isinstance(scenarios, Sequence) or not scenarios:
        raise InputError("expected a list of scenarios, or how many to generate")
    labels = [
        str(number if isinstance(given, Scenario) else given) for number, given in enumerate(scenarios, 1)
    ]
    return labels, list(map(as_scenario, scenarios))


def _content(case: Scenario | int) -> object:
    if isinstance(case, int):
        return f"{case},"
    added = [each for each in (case.start, case.floods) if each is not None]
    return case.vertices, case.roads, case.people, sorted(case.shelters), case.deadline, *added


@dataclass(frozen=True)
class _Trials:
    entrants: dict[str, Entrant]
    labels: list[str]
    cases: Sequence[Scenario | int]
    size: tuple[int, ...]
    conditions: Conditions
    reports: Given

    def scenario(self, index: int) -> Scenario:
        case = self.cases[index]
        return (
            _generate_latest(*self.size, k=self.conditions["k"], seed=case) if isinstance(case, int) else case
        )

    def check(self, index: int) -> Values:
        """Refuse bad starts and reports before anything is played. Returns the reports."""
        scenario = self.scenario(index)
        with self.blaming(index):
            for entrant in self.entrants.values():
                scenario.start_at(entrant.start)
            known = read_values(scenario, self.reports)
            if known:
                Belief(scenario, known)
        return known

    def play(self, task: tuple[int, str, int]) -> list[float] | str:
        """The `_FIGURES`, the people, and a checksum of the path; or a report on a hang or a crash."""
        index, name, world = task
        scenario = self.scenario(index)
        conditions = self.conditions.copy()
        conditions["seed"] += world
        try:
            with self.blaming(index):
                run = play_out(
                    scenario, [self.entrants[name]], conditions, read_values(scenario, self.reports)
                )
        except Stopped as stop:
            return str(stop)
        [agent] = run.agents
        people = sum(scenario.people.values())
        checksum = zlib.crc32(repr(agent.path).encode())
        return [agent.saved, agent.expansions, run.time, bool(agent.optimal), people, checksum]

    @contextmanager
    def blaming(self, index: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise blame(error, f"scenario {self.labels[index]}: {error}") from error.__cause__


def _label(
    figures: dict[str, list[Any]], labels: list[str], weights: list[float], worlds: list[int] | None
) -> xr.Dataset:
    """`worlds` says how many runs each scenario had, if any has floods."""
    import xarray as xr

    table = np.array(list(figures.values()))
    kinds = _FIGURES
    columns = {}
    if worlds:
        runs = np.split(table, np.cumsum(worlds)[:-1], axis=1)
        table = np.stack([each.mean(axis=1) for each in runs], axis=1)
        kinds = dict.fromkeys(_FIGURES, float)
        errors = [each[..., 0].std(axis=1) / np.sqrt(max(each.shape[1] - 1, 1)) for each in runs]
        columns["saved_error"] = np.stack(errors, axis=1)
    columns |= {name: table[..., index].astype(kind) for index, (name, kind) in enumerate(kinds.items())}
    variables = {name: (("agent", "scenario"), column) for name, column in columns.items()}
    results = xr.Dataset(variables, {"agent": list(figures), "scenario": labels, "f": weights})
    results["people"] = "scenario", table[0, :, len(_FIGURES)].astype(np.int64)
    results["performance"] = results.saved * results.f + results.expansions
    return results
