"""The floods as a pgmpy Bayesian network, and the questions that it answers. pgmpy is slow to import."""

from __future__ import annotations

import warnings
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from model.errors import InputError
from model.evacuation.belief import Belief
from model.evacuation.floods import WEATHERS
from model.evacuation.scenario import Scenario, as_scenario, road_labels
from model.evacuation.variables import Given, Values, blocked_name, read_values, states, variables
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr
    from pgmpy.models import DiscreteBayesianNetwork

_AT_ONCE = 10  # variables in one query, whose answer doubles with each


def to_pgmpy(scenario: Scenario | FilePath) -> DiscreteBayesianNetwork:
    """Its variables are `weather`, which is mild, stormy or extreme, and `flooded V`, `blocked A B`
    (the lower end first) and `evacuees V`, which are False or True."""
    scenario = as_scenario(scenario)
    every = list(variables(scenario, scenario.vertices))

    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    network = DiscreteBayesianNetwork()
    for name, parents, table in every:
        network.add_node(name)
        network.add_edges_from([(parent, name) for parent in parents])
        columns = table.reshape(-1, table.shape[-1]).T
        labels = {each: list(states(each)) for each in (name, *parents)}
        network.add_cpds(TabularCPD(name, len(columns), columns, parents, table.shape[:-1], labels))
    return network


def probability(scenario: Scenario | FilePath, query: Given, reports: Given = None) -> float:
    """The chance that all of the query holds, given the reports.

    query, reports: Such as {"blocked 2 7": False, "evacuees 2": True, "weather": "stormy"}.
    """
    scenario = as_scenario(scenario)
    asked = read_values(scenario, query)
    if not asked:
        raise InputError("the query is empty; expected a variable and its value, as in 'blocked 2 7=no'")
    inference, known = _prepare(scenario, reports)
    if any(known.get(name, value) != value for name, value in asked.items()):
        return 0.0
    chance = 1.0
    for names in _in_groups([name for name in asked if name not in known]):  # by the chain rule
        joint = inference.query(names, known, show_progress=False)
        chance *= joint.values[tuple(states(name).index(asked[name]) for name in joint.variables)]
        if chance == 0:
            break
        known |= {name: asked[name] for name in names}
    return float(chance)


def beliefs(scenario: Scenario | FilePath, reports: Given = None) -> xr.Dataset:
    """Each variable's chance, given the reports: blocked(road), flooded(vertex), evacuees(vertex) and
    weather(kind). A road is labelled as "2-7"."""
    import xarray as xr

    scenario = as_scenario(scenario)
    inference, known = _prepare(scenario, reports)
    found = {
        name: np.array([state == value for state in states(name)], float) for name, value in known.items()
    }
    # pgmpy's time goes on preparing a query, so each asks about several variables.
    near = {vertex: [f"flooded {vertex}", f"evacuees {vertex}"] for vertex in scenario.vertices}
    for road in scenario.roads:
        near[road[0]].append(blocked_name(road))
    for names in _in_groups([name for name in chain(["weather"], *near.values()) if name not in known]):
        joint = inference.query(names, known, show_progress=False)
        for axis, name in enumerate(joint.variables):
            found[name] = np.moveaxis(joint.values, axis, 0).reshape(len(states(name)), -1).sum(axis=1)
    chances = {
        "blocked": ("road", [found[blocked_name(road)][1] for road in scenario.roads]),
        "flooded": ("vertex", [found[f"flooded {vertex}"][1] for vertex in scenario.vertices]),
        "evacuees": ("vertex", [found[f"evacuees {vertex}"][1] for vertex in scenario.vertices]),
        "weather": ("kind", found["weather"]),
    }
    labels = {"road": road_labels(scenario), "vertex": list(scenario.vertices), "kind": list(WEATHERS)}
    return xr.Dataset(chances, labels)


def _prepare(scenario: Scenario, reports: Given) -> tuple[Any, Values]:
    """pgmpy's engine, and what is known. Telling it what cannot happen changes no answer, and is quicker."""
    # This refuses impossible reports, which pgmpy would answer with NaN, or with a plausible number.
    known = Belief(scenario, read_values(scenario, reports)).known
    network = to_pgmpy(scenario)

    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about pgmpy's own imports
        from pgmpy.inference import VariableElimination

    return VariableElimination(network), known


def _in_groups(names: list[str]) -> list[list[str]]:
    return [names[first : first + _AT_ONCE] for first in range(0, len(names), _AT_ONCE)]
