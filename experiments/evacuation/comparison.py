"""The experiment: each agent alone on the same scenarios, compared on people saved, expansions and P."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.evacuation.planner import Budget
from experiments.evacuation.pictures import draw_comparison
from experiments.evacuation.roster import AgentSpec, Entrant
from experiments.evacuation.runs import check_weight, read_entrants, run
from experiments.evacuation.simulator import as_scenario
from experiments.figures import save_figure
from experiments.folders import RunFolder
from experiments.parallel import Compute, run_tasks
from experiments.storage import save_csv, save_dataset, stamp
from model.errors import InputError, check_count
from model.evacuation.generator import generate
from model.evacuation.scenario import Scenario, check_amount, plain
from model.text import FilePath

if TYPE_CHECKING:
    import xarray as xr

_OUTPUTS = ("results.nc", "results.csv", "comparison.png")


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
    compute: Compute | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> xr.Dataset:
    """`scenarios` is a list, or how many to generate, of a `size` in vertices, sites and shelters.

    The generated ones have the seeds `seed`, `seed` + 1 and so on.
    """
    entrants = read_entrants(agents)
    names = [entrant.name + ("" if entrant.start is None else f":{entrant.start}") for entrant in entrants]
    if "human" in (entrant.name for entrant in entrants) or len(set(names)) < len(names):
        raise InputError("a comparison takes each agent once, and no human")
    weights = list(dict.fromkeys(map(check_weight, f)))
    options: dict[str, Any] = {
        "k": check_amount("K", k),
        "expansions": check_count("--expansions", expansions),
    }
    options |= {"budget": Budget(budget).expansions, "seed": check_count("--seed", seed, 0)}
    labels, cases = _cases(scenarios, size, k, seed)
    parameters = {**options, "size": list(size) if isinstance(scenarios, int) else None}
    folder = None
    if out is not None:
        identity = {"agents": names, "f": weights, "scenarios": _fingerprint(cases, entrants)}
        folder = RunFolder(out, parameters | identity, _OUTPUTS, overwrite=overwrite)
    tasks = [(case, entrant) for entrant in entrants for case in cases]
    built_in = not any(entrant.plugin for entrant in entrants)
    play = partial(_play, options)
    finished = run_tasks(play, tasks, len(tasks), compute or Compute(), compiled=built_in, folder=folder)
    figures = np.array([result for _, result in finished]).reshape(len(names), len(cases), 4)
    results = _label(figures, {"agent": names, "scenario": labels, "f": weights}, cases)
    results.attrs = stamp("evacuation-comparison", **parameters)
    if folder:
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
    return {"scenarios": results.sizes["scenario"], "people": float(results.people.mean()), "results": means}


def _cases(
    scenarios: Sequence[Scenario | FilePath] | int, size: tuple[int, int, int], k: float, seed: int
) -> tuple[list[str], list[Scenario]]:
    if isinstance(scenarios, int):
        seeds = range(seed, seed + check_count("--scenarios", scenarios, 1, 100_000))
        return [f"seed {each}" for each in seeds], [generate(*size, k=k, seed=each) for each in seeds]
    if isinstance(scenarios, str) or not isinstance(scenarios, Sequence) or not scenarios:
        raise InputError("expected a list of scenarios, or how many to generate")
    labels = [str(n if isinstance(given, Scenario) else given) for n, given in enumerate(scenarios, 1)]
    return labels, [as_scenario(given) for given in scenarios]


def _fingerprint(cases: list[Scenario], entrants: list[Entrant]) -> str:
    digest = hashlib.sha256()
    for case in cases:
        digest.update(
            repr((case.vertices, case.roads, case.people, sorted(case.shelters), case.deadline)).encode()
        )
    digest.update("".join(entrant.plugin.fingerprint for entrant in entrants if entrant.plugin).encode())
    return digest.hexdigest()[:16]


def _play(options: dict[str, Any], task: tuple[Scenario, Entrant]) -> list[float]:
    outcome = run(task[0], [task[1]], **options)
    result = outcome.agents[0]
    return [result.saved, result.expansions, outcome.time, bool(result.optimal)]


def _label(figures: Any, coordinates: dict[str, Any], cases: list[Scenario]) -> xr.Dataset:
    import xarray as xr

    kinds = {"saved": np.int64, "expansions": np.int64, "time": float, "optimal": bool}
    variables = {
        name: (("agent", "scenario"), figures[..., index].astype(kind))
        for index, (name, kind) in enumerate(kinds.items())
    }
    results = xr.Dataset(variables, coordinates)
    results["people"] = "scenario", [sum(case.people.values()) for case in cases]
    results["performance"] = results.saved * results.f + results.expansions
    return results
