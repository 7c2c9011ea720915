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
from experiments.evacuation.simulator import as_scenario
from experiments.report.protection import writes_files
from experiments.report.results import folder_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.plugins import digest, listed
from experiments.runner.study import Study, leave_out
from experiments.runner.watchdog import Stopped, blame
from model.errors import InputError, check_count
from model.evacuation.generator import generate
from model.evacuation.scenario import Scenario
from model.io.text import FilePath
from model.support.options import documents, only, with_defaults

if TYPE_CHECKING:
    import xarray as xr

_FILES = folder_files("comparison.png", draw_comparison, results=mean_rows)
_FIGURES = {"saved": np.int64, "expansions": np.int64, "time": float, "optimal": bool}
_MOST_VERTICES = 10_000_000  # of all the generated maps

_generate_latest = lru_cache(maxsize=4)(generate)


@writes_files
@documents(ComparisonOptions)
def compare(
    scenarios: Sequence[Scenario | FilePath] | int = 20,
    agents: str | Sequence[Placed] = ("greedy", "greedy-search", "realtime", "astar"),
    *,
    size: tuple[int, int, int] = (60, 12, 2),
    **keywords: Unpack[ComparisonOptions],
) -> xr.Dataset:
    """Run each agent alone on the same scenarios. An agent that hangs or crashes is left out.

    scenarios: A list, or how many to generate, with the seeds `seed`, `seed` + 1 and so on.
    agents: As for `run`.
    size: The vertices, sites and shelters of a generated scenario.
    """
    options = with_defaults(keywords, ComparisonOptions)
    conditions = only(options, Conditions)
    compute = Compute.of(options)
    weights = list(options["f"])
    entrants = _enter_all(agents)
    labels, cases = _cases(scenarios, size, options["seed"])
    trials = _Trials(entrants, labels, cases, tuple(size), conditions)
    for index, entrant in product(range(1 if isinstance(scenarios, int) else len(cases)), entrants.values()):
        scenario = trials.scenario(index)
        with trials.blaming(index):
            entrant.start_in(scenario)
    generated = list(size) if isinstance(scenarios, int) else None
    parameters = {**conditions, "patience": compute.patience, "size": generated}
    plugins = [entrant.plugin for entrant in entrants.values() if entrant.plugin]

    def summarise(played: Iterator[tuple[tuple[int, str], Any]]) -> xr.Dataset:
        figures: dict[str, list[Any]] = {name: [] for name in entrants}
        stopped: dict[str, str] = {}
        for (_, name), result in played:
            if isinstance(result, str):
                stopped.setdefault(name, result)
            figures[name].append(result)
        attributes = stamp("evacuation-comparison", **parameters, **leave_out(stopped, entrants))
        kept = {name: rows for name, rows in figures.items() if name not in stopped}
        return _label(kept, labels, weights).assign_attrs(attributes)

    maps = digest(*map(_content, cases), *(plugin.fingerprint for plugin in plugins))
    return Study(
        parameters=parameters | {"agents": list(entrants), "f": weights, "scenarios": maps},
        tasks=product(range(len(cases)), entrants),
        count=len(cases) * len(entrants),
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
    return case.vertices, case.roads, case.people, sorted(case.shelters), case.deadline


@dataclass(frozen=True)
class _Trials:
    entrants: dict[str, Entrant]
    labels: list[str]
    cases: Sequence[Scenario | int]
    size: tuple[int, ...]
    conditions: Conditions

    def scenario(self, index: int) -> Scenario:
        case = self.cases[index]
        return (
            _generate_latest(*self.size, k=self.conditions["k"], seed=case) if isinstance(case, int) else case
        )

    def play(self, task: tuple[int, str]) -> list[float] | str:
        """The `_FIGURES`, the people, and a checksum of the path; or a report on a hang or a crash."""
        scenario = self.scenario(task[0])
        try:
            with self.blaming(task[0]):
                run = play_out(scenario, [self.entrants[task[1]]], self.conditions)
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


def _label(figures: dict[str, list[Any]], labels: list[str], weights: list[float]) -> xr.Dataset:
    import xarray as xr

    table = np.array(list(figures.values()))
    variables = {
        name: (("agent", "scenario"), table[..., index].astype(kind))
        for index, (name, kind) in enumerate(_FIGURES.items())
    }
    results = xr.Dataset(variables, {"agent": list(figures), "scenario": labels, "f": weights})
    results["people"] = "scenario", table[0, :, len(_FIGURES)].astype(np.int64)
    results["performance"] = results.saved * results.f + results.expansions
    return results
