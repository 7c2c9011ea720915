"""The floods as a pgmpy Bayesian network, and the questions that it answers. pgmpy is slow to import."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from model.errors import InputError
from model.evacuation.belief import Belief
from model.evacuation.floods import WEATHERS
from model.evacuation.scenario import Scenario, as_scenario, road_labels
from model.evacuation.variables import Given, Values, Variable, blocked_name, read_values, states, variables
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr
    from pgmpy.models import DiscreteBayesianNetwork

_AT_ONCE = 10  # variables in one query, whose answer doubles with each


def to_pgmpy(scenario: Scenario | FilePath) -> DiscreteBayesianNetwork:
    """Its variables are `weather`, which is mild, stormy or extreme, and `flooded V`, `blocked A B`
    (the lower end first) and `evacuees V`, which are False or True."""
    scenario = as_scenario(scenario)
    return _network(list(variables(scenario, scenario.vertices)))


def probability(scenario: Scenario | FilePath, query: Given, reports: Given = None) -> float:
    """The chance that all of the query holds, given the reports.

    query, reports: Such as {"blocked 2 7": False, "evacuees 2": True, "weather": "stormy"}.
    """
    scenario = as_scenario(scenario)
    asked = read_values(scenario, query)
    if not asked:
        raise InputError("the query is empty; expected a variable and its value, as in 'blocked 2 7=no'")
    network = _Questioned(scenario, reports)
    known = network.known
    if any(known.get(name, value) != value for name, value in asked.items()):
        return 0.0
    chance = 1.0
    for names in _in_groups([name for name in asked if name not in known]):  # by the chain rule
        joint = network.joint(names)
        chance *= joint.values[tuple(states(name).index(asked[name]) for name in joint.variables)]
        if chance == 0:
            break
        network.report({name: asked[name] for name in names})
    return float(chance)


def beliefs(scenario: Scenario | FilePath, reports: Given = None) -> xr.Dataset:
    """Each variable's chance, given the reports: blocked(road), flooded(vertex), evacuees(vertex) and
    weather(kind). A road is labelled as "2-7"."""
    import xarray as xr

    scenario = as_scenario(scenario)
    network = _Questioned(scenario, reports)
    known = network.known
    found = {
        name: np.array([state == value for state in states(name)], float) for name, value in known.items()
    }
    # pgmpy's time goes on preparing a query, so each asks about several variables.
    near = {vertex: [f"flooded {vertex}", f"evacuees {vertex}"] for vertex in scenario.vertices}
    for road in scenario.roads:
        near[road[0]].append(blocked_name(road))
    for names in _in_groups([name for name in chain(["weather"], *near.values()) if name not in known]):
        joint = network.joint(names)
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


class _Questioned:
    """A variable that is no ancestor of a question or a report is barren (Shachter, 1986), and sums to 1.

    pgmpy knows that, but takes a pass over the whole network to find out. So it is given only the others.
    """

    def __init__(self, scenario: Scenario, reports: Given) -> None:
        self._reports = read_values(scenario, reports)
        # This refuses impossible reports, which pgmpy would answer with NaN, or with a plausible number.
        self.known = Belief(scenario, self._reports).known  # with what is certain, which is quicker to tell
        self._variables = {each.name: each for each in variables(scenario, scenario.vertices)}

    def report(self, values: Values) -> None:
        self._reports = self._reports | values
        self.known |= values

    def joint(self, names: list[str]) -> Any:
        """pgmpy's factor over these variables, given what is known."""
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about pgmpy's own imports
            from pgmpy.inference import VariableElimination

        ancestors = {}
        waiting = [*names, *self._reports]
        while waiting:
            variable = self._variables[waiting.pop()]
            if variable.name not in ancestors:
                ancestors[variable.name] = variable
                waiting += variable.parents
        evidence = {name: self.known[name] for name in ancestors if name in self.known}
        return VariableElimination(_network(ancestors.values())).query(names, evidence, show_progress=False)


def _network(some: Iterable[Variable]) -> DiscreteBayesianNetwork:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    network = DiscreteBayesianNetwork()
    for name, parents, table in some:
        network.add_node(name)
        network.add_edges_from([(parent, name) for parent in parents])
        columns = table.reshape(-1, table.shape[-1]).T
        labels = {each: list(states(each)) for each in (name, *parents)}
        network.add_cpds(TabularCPD(name, len(columns), columns, parents, table.shape[:-1], labels))
    return network


def _in_groups(names: list[str]) -> list[list[str]]:
    return [names[first : first + _AT_ONCE] for first in range(0, len(names), _AT_ONCE)]
