"""The chase's experiments: a run, a sweep, true against assumed models, and the defective drone."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from experiments.chase.entrants import Agents, parse_entrants
from experiments.chase.options import WORLD, RingOptions, RunOptions, SettingOption, SettingsOption
from experiments.chase.report import csv_rows, draw_results
from experiments.chase.scenario import Scenario, as_attribute, split_keywords
from experiments.chase.solving import optima
from experiments.chase.tally import Experiment, as_dataset
from experiments.report.protection import writes_files
from experiments.report.results import folder_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.study import Study, leave_out
from model.chase.rules import ANIMALS, DETECTOR, read_number
from model.core.motion import Motion
from model.core.nodes import node_coordinate
from model.core.priors import as_text, is_prior
from model.errors import InputError, check_count
from model.support.options import declared, documents

MAX_KEPT_GAMES = 10_000_000  # with `per_game`, for all agents together
FILES = folder_files("win_rates.png", draw_results, results=csv_rows)

_OF_MODEL = (*ANIMALS, "distraction", *DETECTOR)
_VARIABLE = (*_OF_MODEL, *declared(RingOptions), "flee_radius", "rounds", "predator_start", "shared_node")

Variation = str | Mapping[str, Sequence[Any]]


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
        parts = [as_dataset(experiment, tally, index) for index in range(len(scenarios))]
        if graphs == 1:
            for part, scenario in zip(parts, scenarios, strict=True):
                part["optimum"] = "hidden", optima(scenario, part["hidden"].values.tolist())
        for name, labels in reversed(axes.items()):
            axis = xr.DataArray(labels, dims=name, name=name)
            parts = [
                xr.concat(parts[at : at + len(labels)], axis) for at in range(0, len(parts), len(labels))
            ]
        [results] = parts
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


def _parse_variation(vary: Variation, variable: Sequence[str]) -> tuple[str, dict[Any, Any]]:
    """The parameter, and its values by their labels."""
    if isinstance(vary, str):
        name, _, listed = vary.partition("=")
        vary = {name: listed}
    if len(vary) != 1:
        raise InputError("--vary takes exactly one parameter")
    [(name, values)] = vary.items()
    parameter = name.strip().lower().lstrip("-").replace("-", "_")
    if parameter not in variable:
        names = ", ".join(known.replace("_", "-") for known in variable)
        raise InputError(f"--vary: cannot vary {name!r}; expected one of {names}")
    return parameter, _labelled(name, values)


def _labelled(name: str, values: Any) -> dict[Any, Any]:
    """From a list, or from text with commas. The labels are numbers if all the values are, and else text."""
    if isinstance(values, str):
        words = [word.strip() for word in values.split(",") if word.strip()]
        values = [int(word) if word.isdigit() else read_number(word) for word in words]
    values = [
        each.item() if isinstance(each, np.generic) else each for each in np.array(values, object, ndmin=1)
    ]
    if not values or not all(isinstance(each, Real | str | Motion) or is_prior(each) for each in values):
        raise InputError(f"--vary: expected values, as in {name}=V1,V2,…")
    if all(isinstance(each, Real) for each in values):
        return {each: each for each in values}
    labelled = {as_text(as_attribute(each)): each for each in values}
    if len(labelled) < len(set(map(id, values))) and not all(isinstance(each, Real | str) for each in values):
        raise InputError(f"two values of {name} have the same name; give each once")
    return labelled
