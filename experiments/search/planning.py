"""`plan`: a search from its description to its stored result."""

from __future__ import annotations

import logging
import warnings
from os import PathLike
from typing import Any

import numpy as np
import xarray as xr

from agents.search.problem import TOLERANCE
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from experiments.search.files import check_output, save_all
from experiments.search.in_rounds import SearchInRounds
from experiments.search.on_maps import SearchOnMap
from experiments.search.options import SearchOptions
from inference.hidden import hidden_now
from inference.tensors import dataset, node_index
from inference.tracking import evidence_variables
from model.core.nodes import node_coordinate
from model.description import Model, ModelSource
from model.errors import InputError
from model.evidence import Evidence
from model.io.datasets import require_result
from model.io.text import FilePath
from model.keywords import ModelKeywords
from model.maps.log import Log
from model.maps.looks import looks_apply
from model.maps.motions import endless_note
from model.maps.reach import reach_variables
from model.maps.stored import clock_attributes, round_times
from model.observations import model_and_evidence
from model.sensors import Detector
from model.support.formats import format_version
from model.support.options import documents, only, with_defaults
from model.support.terminal import progress

_ROUNDING = 1e-13

_notices = logging.getLogger("pursuit")


@writes_files
@documents(SearchOptions, Evidence, ModelKeywords)
def plan(graph: ModelSource, log: Any = None, **keywords: Any) -> xr.Dataset:
    """The best plan that the budget finds: `route(searcher, round)`, `found(round)`, `belief(round, node)`.

    On a map with lengths it also holds each searcher's timed line and briefing. Its attributes have the
    `value`, an `upper_bound` on that of any plan, and whether it is proved `optimal`.

    graph: a networkx graph, the path of a graph file or a map, or a `Model`.
    log: what has been seen so far, as for `track`. The search begins where it ends.
    """
    options = with_defaults(only(keywords, SearchOptions), SearchOptions)
    if isinstance(options["routes"], xr.Dataset | xr.DataArray):
        options |= _from_plan(options)
    others = {name: value for name, value in keywords.items() if name not in options}
    # The graph may be in parts, of which the searchers reach only some.
    model, evidence = model_and_evidence(graph, log, others, connected=False)
    out = options["out"]
    paths: list[FilePath] = [out] if isinstance(out, str | PathLike) else list(out or [])
    for path in paths:
        check_output(path, model.graph)
    with progress(doing="Preparing"):
        search = (SearchOnMap if _is_continuous(model, options) else SearchInRounds)(model, evidence, options)

    def finish(interrupted: bool) -> xr.Dataset:
        dataset = _as_dataset(search, evidence, options["discount"])
        dataset = dataset.assign_attrs(
            interrupted=int(interrupted), budget=search.budget, seed=options["seed"]
        )
        if dataset.attrs["value"] <= _ROUNDING:
            warnings.warn(f"the chance of a find is 0: {search.why_nothing()}", stacklevel=4)
        with progress(doing="Writing"):
            save_all(dataset, paths)
        return dataset

    try:
        search.run()
        return finish(interrupted=False)
    except KeyboardInterrupt:
        if not search.has_routes:
            raise
    _notices.info("Interrupted. Scoring the best routes so far; another Ctrl-C abandons them.")
    dataset = finish(interrupted=True)
    warnings.warn("interrupted, so this is the best plan so far", stacklevel=3)
    return dataset


def _from_plan(options: dict[str, Any]) -> dict[str, Any]:
    """An earlier plan, or its `route`, gives the routes, and by default the starts and the rounds."""
    route = options["routes"]
    if isinstance(route, xr.Dataset):
        route = require_result(route, "search-plan").route
    if route.dims != ("searcher", "round"):
        raise InputError("`routes=` must be a plan, or its route(searcher, round)")
    found: dict[str, Any] = {"routes": route.to_dataframe("node").reset_index()}
    if options["searchers"] is None:
        found["searchers"] = route.values[:, 0]
    if options["rounds"] is None and options["duration"] is None:
        found["rounds"] = int(route["round"][-1])
    return found


def _is_continuous(model: Model, options: dict[str, Any]) -> bool:
    """Searchers who look with a sensor of the user's own survey once a round, as it does in a log."""
    has_eyes = options["searcher_range"] is not None or options["searcher_false_negative"] is not None
    by_range = options["finds"] is None and (has_eyes or isinstance(model.sensor, Detector))
    return looks_apply(model.space, model.expansion.median.chain) and by_range and options["moves"] is None


def _evidence(model: Model, log: Log) -> dict[str, Any]:
    """As `track` stores it, for the pictures. Its rounds count back from the search's round 0."""
    variables = evidence_variables(model, log)
    variables["survey_found"] = variables.pop("found")  # a plan has a `found` of its own
    for name in {"survey_round", "survey_last_round", "walked_round"} & variables.keys():
        dimension, rounds = variables[name]
        variables[name] = (dimension, rounds - (log.first_round + len(log) - 1))
    return variables


def _as_dataset(search: SearchOnMap | SearchInRounds, evidence: Evidence, discount: float) -> xr.Dataset:
    model, start, log, clock = search.beginning
    findings = search.findings()
    searchers, rounds = findings.found_with.shape
    labels = node_coordinate(model.graph.labels)
    worth = discount ** np.arange(1, rounds + 1)

    def so_far(by_round: Any) -> Any:
        return np.minimum(np.insert(by_round, 0, 0, axis=-1).cumsum(axis=-1), 1)

    belief = findings.unfound
    belief /= belief.sum(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    variables: dict[str, Any] = {
        "route": (("searcher", "round"), labels[findings.route]),
        "found": ("round", so_far(findings.found_with[-1])),
        "found_with": (("searcher", "round"), so_far(findings.found_with)),
        "belief": (("round", "node"), belief),
        "way": ("pass", labels[findings.way[:, 2]]),
        "way_searcher": ("pass", findings.way[:, 0]),
        "way_round": ("pass", findings.way[:, 1]),
        "edges": (("edge", "end"), labels[model.graph.edges]),
        **model.space.variables(),
        **hidden_now(model, start),
        **findings.variables,
    }
    if "unreached" in variables:
        variables |= reach_variables(model.space, belief, variables["unreached"][1])
    if log is not None and model.graph.coordinates is not None:
        variables |= _evidence(model, log)
    value = float(findings.found_with[-1] @ worth)
    is_optimal = findings.bound <= value + TOLERANCE
    attributes = stamp(
        "search-plan", **model.attributes, **evidence.attributes, rounds=rounds, discount=discount
    )
    attributes |= {"value": value, "upper_bound": value if is_optimal else findings.bound}
    attributes["optimal"] = int(is_optimal)
    attributes["format_version"] = format_version(variables)
    if note := endless_note(model.motion):
        attributes["motion_note"] = note
    if log is not None:
        attributes["log"] = log.places.source
    if model.round_length is not None:
        attributes["round_seconds"] = float(model.round_length)
    if "since" in attributes:
        attributes["tracked_since"] = attributes.pop("since")
    if clock is not None:
        attributes |= clock_attributes(clock, 0)
        variables["time"] = ("round", round_times(clock, np.arange(rounds + 1)))
    if findings.given_found is not None:
        variables["given_route"] = (("searcher", "round"), labels[findings.given_route])
        variables["given_found"] = ("round", so_far(findings.given_found))
        attributes["given_value"] = float(findings.given_found @ worth)
    coordinates = {"searcher": np.arange(1, searchers + 1), "round": np.arange(rounds + 1)}
    return dataset(variables, {**coordinates, "node": node_index(model.graph.labels)}, attributes)
