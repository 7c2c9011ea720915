"""The experiment: each agent alone on the same scenarios, compared on people saved, expansions and P."""

from __future__ import annotations

import hashlib
import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from agents.evacuation.planner import Budget
from experiments.evacuation.custom import AgentHung
from experiments.evacuation.pictures import draw_comparison
from experiments.evacuation.roster import AgentSpec, Entrant
from experiments.evacuation.runs import check_weight, read_entrants, run
from experiments.evacuation.simulator import as_scenario
from experiments.output.figures import save_figure
from experiments.output.protection import overwriting
from experiments.output.storage import save_csv, save_dataset, stamp
from experiments.runner.folders import RunFolder
from experiments.runner.parallel import Compute, run_tasks
from experiments.runner.watchdog import PATIENCE, check_patience
from model.errors import InputError, check_count
from model.evacuation.generator import generate
from model.evacuation.scenario import Scenario, check_amount, plain
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr

_OUTPUTS = ("results.nc", "results.csv", "comparison.png")
_MOST_VERTICES = 10_000_000  # of all the generated maps, which are held in memory together

_Figures = list[float]  # saved, expansions, time, optimal


class _Case(NamedTuple):
    label: str
    scenario: Scenario


def compare(
    scenarios: Sequence[Scenario | FilePath] | int = 20,
    agents: Sequence[AgentSpec] = ("greedy", "greedy-search", "realtime", "astar"),
    *,
    f: Sequence[float] = (-1, -100, -10_000),
    k: float = 0,
    size: tuple[int, int, int] = (60, 12, 2),
    expansions: int = 10,
    budget: int | None = None,
    seed: int = 0,
    patience: float = PATIENCE,
    workers: int | None = None,
    scheduler: str | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> xr.Dataset:
    """`scenarios` is a list, or how many to generate, of a `size` in vertices, sites and shelters.

    The generated ones have the seeds `seed`, `seed` + 1 and so on. An agent that hangs is left out.
    """
    entrants, compute = _enter_all(agents), Compute(workers, scheduler)
    weights = list(dict.fromkeys(map(check_weight, f)))
    options: dict[str, Any] = {
        "k": check_amount("K", k),
        "expansions": check_count("--expansions", expansions),
        "budget": Budget(budget).expansions,
        "seed": check_count("--seed", seed, 0),
        "patience": check_patience(patience),
    }
    cases = _cases(scenarios, size, k, seed)
    for case, entrant in product(cases, entrants.values()):
        with _blaming(case):
            entrant.start_in(case.scenario)
    parameters = {**options, "size": list(size) if isinstance(scenarios, int) else None}
    folder = None
    if out is not None:
        identity = {"agents": list(entrants), "f": weights, "scenarios": _fingerprint(cases, entrants)}
        folder = RunFolder(out, parameters | identity, _OUTPUTS, overwrite=overwrite)
    figures, stopped = _play_all(entrants, cases, options, compute, folder)
    results = _label(figures, cases, weights)
    results.attrs = stamp(
        "evacuation-comparison", **parameters, stopped=json.dumps(stopped) if stopped else None
    )
    if folder:
        with overwriting():
            save_dataset(results, folder.path / "results.nc")
            save_csv(*tabulate(results), folder.path / "results.csv")
            save_figure(draw_comparison(results), folder.path / "comparison.png")
        folder.finish()
    return results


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


def _enter_all(agents: Sequence[AgentSpec]) -> dict[str, Entrant]:
    entrants = read_entrants(agents)
    named = {each.name + ("" if each.start is None else f":{each.start}"): each for each in entrants}
    if "human" in (entrant.name for entrant in entrants) or len(named) < len(entrants):
        raise InputError("a comparison takes each agent once, and no human")
    return named


def _cases(
    scenarios: Sequence[Scenario | FilePath] | int, size: tuple[int, int, int], k: float, seed: int
) -> list[_Case]:
    if isinstance(scenarios, int):
        seeds = range(seed, seed + check_count("--scenarios", scenarios, 1, 100_000))
        check_count("--scenarios × --vertices", len(seeds) * max(size[0], 1), 1, _MOST_VERTICES)
        return [_Case(f"seed {each}", generate(*size, k=k, seed=each)) for each in seeds]
    if isinstance(scenarios, str) or not isinstance(scenarios, Sequence) or not scenarios:
        raise InputError("expected a list of scenarios, or how many to generate")
    return [
        _Case(str(number if isinstance(given, Scenario) else given), as_scenario(given))
        for number, given in enumerate(scenarios, 1)
    ]


def _fingerprint(cases: list[_Case], entrants: dict[str, Entrant]) -> str:
    digest = hashlib.sha256()
    for _, case in cases:
        digest.update(
            repr((case.vertices, case.roads, case.people, sorted(case.shelters), case.deadline)).encode()
        )
    digest.update("".join(each.plugin.fingerprint for each in entrants.values() if each.plugin).encode())
    return digest.hexdigest()[:16]


def _play_all(
    entrants: dict[str, Entrant],
    cases: list[_Case],
    options: dict[str, Any],
    compute: Compute,
    folder: RunFolder | None,
) -> tuple[dict[str, list[_Figures]], dict[str, str]]:
    """Each agent's figures by scenario, and a report on each agent that hung."""
    figures: dict[str, list[_Figures]] = {name: [] for name in entrants}
    stopped: dict[str, str] = {}
    tasks = (
        (name, None if name in stopped else entrant, case)
        for name, entrant in entrants.items()
        for case in cases
    )
    count, built_in = len(entrants) * len(cases), not any(each.plugin for each in entrants.values())
    play = partial(_play, options)
    for (name, *_), result in run_tasks(play, tasks, count, compute, compiled=built_in, folder=folder):
        if isinstance(result, str):
            stopped.setdefault(name, result)
        else:
            figures[name].append(result)
    if len(stopped) == len(entrants):
        raise InputError(next(iter(stopped.values())))
    for report in stopped.values():
        warnings.warn(f"{report}. It is left out of the results.", stacklevel=3)
    return {name: rows for name, rows in figures.items() if name not in stopped}, stopped


def _play(options: dict[str, Any], task: tuple[str, Entrant | None, _Case]) -> _Figures | str:
    """An agent that hangs gets a report in place of figures, and no further tasks."""
    _, entrant, case = task
    if entrant is None:
        return ""
    with _blaming(case):
        try:
            outcome = run(case.scenario, [entrant], **options)
        except AgentHung as hang:
            return f"scenario {case.label}: {hang}"
    result = outcome.agents[0]
    return [result.saved, result.expansions, outcome.time, bool(result.optimal)]


@contextmanager
def _blaming(case: _Case) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"scenario {case.label}: {error}") from error.__cause__


def _label(figures: dict[str, list[_Figures]], cases: list[_Case], weights: list[float]) -> xr.Dataset:
    import xarray as xr

    table = np.array(list(figures.values()))
    kinds = {"saved": np.int64, "expansions": np.int64, "time": float, "optimal": bool}
    variables = {
        name: (("agent", "scenario"), table[..., index].astype(kind))
        for index, (name, kind) in enumerate(kinds.items())
    }
    labels = [case.label for case in cases]
    results = xr.Dataset(variables, {"agent": list(figures), "scenario": labels, "f": weights})
    results["people"] = "scenario", [sum(case.scenario.people.values()) for case in cases]
    results["performance"] = results.saved * results.f + results.expansions
    return results
