import networkx as nx

from agents.search.reacting import planning
from experiments import search


def test_a_bound_that_brings_nothing_costs_a_lone_searcher_s_plan_nothing(monkeypatch):
    def outcome():
        grid = nx.grid_2d_graph(9, 9)
        plan = search.plan(grid, searchers=[(4, 4)], rounds=25, transition="flee", false_negative=0.2)
        return plan.attrs["value"], plan.attrs["upper_bound"]

    with_bound = outcome()
    monkeypatch.setattr(planning, "_tighten_bound", lambda *_: None)
    assert with_bound == outcome()
