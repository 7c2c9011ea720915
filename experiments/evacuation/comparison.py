"""The experiment: each agent alone on the same scenarios, compared on people saved, expansions and P."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from agents.evacuation.planner import Budget
from experiments.evacuation.pictures import draw_comparison
from experiments.evacuation.roster import Entrant, Placed, Tuning
from experiments.evacuation.runs import check_weight, play_out, read_entrants
from experiments.evacuation.simulator import as_scenario
from experiments.output.figures import save_figure
from experiments.output.protection import writes_files
from experiments.output.storage import save_csv, save_dataset, stamp
from experiments.runner.plugins import digest
from experiments.runner.study import Study, StudyOptions, leave_out, split_study_options
from experiments.runner.watchdog import Stopped, blame
from model.errors import InputError, check_count
from model.evacuation.generator import generate
from model.evacuation.scenario import Scenario, check_amount, plain
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr

_FILES: dict[str, Callable[[xr.Dataset, Path], None]] = {
    "results.nc": save_dataset,
    "results.csv": lambda results, path: save_csv(*tabulate(results), path),
    "comparison.png": lambda results, path: save_figure(draw_comparison(results), path),
}
_FIGURES = {"saved": np.int64, "expansions": np.int64, "time": float, "optimal": bool}
_MOST_VERTICES = 10_000_000  # of all the generated maps

_generate_latest = lru_cache(maxsize=4)(generate)


@writes_files
def compare(
    scenarios: Sequence[Scenario | FilePath] | int = 20,
    agents: Sequence[Placed] = ("greedy", "greedy-search", "realtime", "astar"),
    *,
    f: Sequence[float] = (-1, -100, -10_000),
    k: float = 0,
    size: tuple[int, int, int] = (60, 12, 2),
    vandal_wait: int = 1,
    expansions: int = 10,
    budget: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    **options: Unpack[StudyOptions],
) -> xr.Dataset:
    """`scenarios` is a list, or how many to generate, of a `size` in vertices, sites and shelters.

    The generated ones have the seeds `seed`, `seed` + 1 and so on.
    An agent that hangs or crashes is left out.
    """
    entrants, (compute, out) = _enter_all(agents), split_study_options(options)
    weights, tuning = (
        list(dict.fromkeys(map(check_weight, f))),
        Tuning(vandal_wait, expansions, Budget(budget), seed),
    )
    labels, cases = _cases(scenarios, size, seed)
    trials = _Trials(entrants, labels, cases, tuple(size), check_amount("K", k), tuning)
    for index, entrant in product(range(1 if isinstance(scenarios, int) else len(cases)), entrants.values()):
        scenario = trials.scenario(index)
        with trials.blaming(index):
            entrant.start_in(scenario)
    parameters = {
        "k": trials.k,
        "vandal_wait": int(vandal_wait),
        "expansions": int(expansions),
        "budget": tuning.budget.expansions,
        "seed": int(seed),
        "patience": compute.patience,
        "size": list(size) if isinstance(scenarios, int) else None,
    }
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
        defaults={"vandal_wait": 1},
    ).conduct(compute, out, overwrite)


def tabulate(results: xr.Dataset) -> tuple[list[str], list[list[Any]]]:
    """A header, and each agent's means over the scenarios."""
    header = ["agent", "saved", "expansions", *(f"P at f={plain(f)}" for f in results.f.values)]
    means = results.mean("scenario")
    columns = np.column_stack([means.saved, means.expansions, means.performance]).tolist()
    return header, [[str(name), *row] for name, row in zip(results.agent.values, columns, strict=True)]


def summarise(results: xr.Dataset) -> dict[str, Any]:
    weights, keys = [plain(f) for f in results.f.values], ("agent", "saved", "expansions")
    means = [
        dict(zip(keys, row[:3], strict=True), performance=dict(zip(weights, row[3:], strict=True)))
        for row in tabulate(results)[1]
    ]
    return {
        "scenarios": results.sizes["scenario"],
        "people": float(results.people.mean()),
        "results": means,
        "stopped": json.loads(results.attrs.get("stopped", "{}")),
    }


def _enter_all(agents: Sequence[Placed]) -> dict[str, Entrant]:
    entrants = read_entrants(agents)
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
    k: float
    tuning: Tuning

    def scenario(self, index: int) -> Scenario:
        case = self.cases[index]
        return _generate_latest(*self.size, k=self.k, seed=case) if isinstance(case, int) else case

    def play(self, task: tuple[int, str]) -> list[float] | str:
        """The `_FIGURES`, the people, and a checksum of the path; or a report on a hang or a crash."""
        scenario = self.scenario(task[0])
        try:
            with self.blaming(task[0]):
                run = play_out(scenario, [self.entrants[task[1]]], self.tuning, self.k)
        except Stopped as stop:
            return str(stop)
        [agent], people = run.agents, sum(scenario.people.values())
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
