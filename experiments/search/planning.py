"""`plan`: a search from its description to its stored result."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import xarray as xr
from loky import cpu_count

from agents.search.planner import default_budget, solve
from agents.search.scoring import chances, walk_through
from agents.search.solution import Solution
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from experiments.search.files import check_output, save_plan
from experiments.search.given import read_routes
from experiments.search.setting import Setting, set_up
from inference.tensors import node_index
from model.arrays import Integers
from model.description import ModelSource
from model.errors import check_count
from model.evidence import Evidence
from model.io.text import FilePath
from model.keywords import ModelKeywords
from model.nodes import node_coordinate
from model.observations import model_and_evidence
from model.options import documents
from model.space.stored import clock_attributes, round_times

MOST_BUDGET = 10**9


@writes_files
@documents(Evidence, ModelKeywords)
def plan(
    graph: ModelSource,
    log: Any = None,
    *,
    searchers: Any,
    rounds: int,
    discount: float = 1.0,
    searcher_speed: float | Sequence[float] | None = None,
    moves: Any = None,
    budget: int | None = None,
    routes: Any = None,
    seed: int = 0,
    workers: int | None = None,
    out: FilePath | Sequence[FilePath] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> xr.Dataset:
    """The best plan that the budget finds: `route(searcher, round)`, `found(round)`, `belief(round, node)`.

    Its attributes have the `value`, an `upper_bound` on that of any plan, and whether it is proved `optimal`.

    graph: a networkx graph, the path of a graph file, or a `Model`.
    log: what has been seen so far, as for `track`. The search begins where it ends.
    searchers: the node that each starts on, or its "lat,lon".
    discount: a find in round t counts for discount ** t.
    searcher_speed: in km/h, on a map with lengths: one, or one for each searcher. By default, the target's.
    moves: a networkx DiGraph of the steps that a searcher may take. By default it stays, or takes an edge.
    budget: the work to do, in units of about a millisecond of one core. By default it grows with the problem.
    routes: your own plan, to score beside this one: a file or DataFrame of searcher,round,node.
    out: files to write: .nc, .csv, .geojson, .gpx, .png, .svg, .pdf, .gif or .html.
    """
    check_count("`seed=`", seed, 0)
    threads = cpu_count() if workers is None else check_count("`workers=`", workers, 1, 1024)
    budget = None if budget is None else check_count("`budget=`", budget, 0, MOST_BUDGET)
    # The graph may be in parts, of which the searchers reach only some.
    model, evidence = model_and_evidence(graph, log, options, connected=False)
    paths = [out] if isinstance(out, str | PathLike) else list(out or [])
    for path in paths:
        check_output(path, model.graph)
    setting = set_up(model, evidence, searchers, rounds, discount, searcher_speed, moves)
    given = None if routes is None else read_routes(routes, setting)
    budget = default_budget(setting.problem) if budget is None else budget
    solution = solve(setting.problem, budget, seed=seed, threads=threads, given=given)
    if solution.interrupted:
        warnings.warn("interrupted, so this is the best plan so far", stacklevel=3)
    if solution.value <= 0:
        warnings.warn(f"the chance of a find is 0: {_why_not(solution)}", stacklevel=3)
    dataset = _as_dataset(setting, solution, given, evidence).assign_attrs(budget=budget, seed=seed)
    for path in paths:
        save_plan(dataset, path)
    return dataset


def _why_not(solution: Solution) -> str:
    problem = solution.problem
    if not problem.detection.nnz:
        return "`false_negative=` is 1 wherever the searchers can look"
    if solution.optimal:
        return f"no searcher can reach the target in {problem.rounds} round(s); raise `rounds=` or `range=`"
    return "the target keeps out of reach of all the routes that were tried"


def _as_dataset(
    setting: Setting, solution: Solution, given: Integers | None, evidence: Evidence
) -> xr.Dataset:
    model, problem, routes, reactions = setting.model, setting.problem, solution.routes, solution.reactions
    labels, (searchers, rounds) = node_coordinate(model.graph.labels), routes.shape
    found, belief = np.zeros((searchers, rounds + 1)), np.empty((rounds + 1, len(labels)))
    belief[0] = model.chain.on_nodes(problem.prior)
    for round, (chance, unfound) in enumerate(walk_through(problem, routes, reactions), 1):
        found[-1, round], belief[round] = chance, model.chain.on_nodes(unfound) / (unfound.sum() or 1)
    for count in range(1, searchers):
        found[count - 1, 1:] = chances(
            replace(problem, starts=problem.starts[:count]), routes[:count], reactions
        )
    found, nodes = np.minimum(found.cumsum(axis=1), 1), problem.nodes(routes)
    searcher, when, way = np.transpose(
        [
            (searcher + 1, round, node)
            for searcher, route in enumerate(routes)
            for round, passed in enumerate([nodes[searcher, :1].tolist(), *map(setting.stepping.way, route)])
            for node in passed
        ]
    )
    variables: dict[str, Any] = {
        "route": (("searcher", "round"), labels[nodes]),
        "found": ("round", found[-1]),
        "found_with": (("searcher", "round"), found),
        "belief": (("round", "node"), belief),
        "way": ("pass", labels[way]),
        "way_searcher": ("pass", searcher),
        "way_round": ("pass", when),
        "edges": (("edge", "end"), labels[model.graph.edges]),
        **model.space.variables(),
    }
    attributes = stamp(
        "search-plan", **model.attributes, **evidence.attributes, rounds=rounds, discount=problem.discount
    )
    attributes |= {"value": solution.value, "upper_bound": solution.bound, "optimal": int(solution.optimal)}
    attributes["interrupted"] = int(solution.interrupted)
    if setting.speeds is not None:
        variables["speed"] = ("searcher", setting.speeds)
    if setting.log is not None:
        attributes["log"] = setting.log.places.source
    if model.round_length is not None:
        attributes["round_seconds"] = model.round_length
    if setting.clock is None:
        attributes.pop("since", None)
    else:
        attributes |= {"tracked_since": attributes["since"]} if "since" in attributes else {}
        attributes |= clock_attributes(setting.clock, 0)
        variables["time"] = ("round", round_times(setting.clock, np.arange(rounds + 1)))
    if given is not None:
        by_round = chances(problem, given, reactions)
        variables["given_route"] = (("searcher", "round"), labels[problem.nodes(given)])
        variables["given_found"] = ("round", np.minimum(np.append(0, by_round.cumsum()), 1))
        attributes["given_value"] = problem.value(by_round)
    coordinates = {"searcher": np.arange(1, searchers + 1), "round": np.arange(rounds + 1)}
    return xr.Dataset(variables, {**coordinates, "node": node_index(model.graph.labels)}, attributes)
