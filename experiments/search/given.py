"""A user's own routes, from a table of searcher,round,node."""

from typing import Any

import numpy as np
import pandas as pd

from experiments.search.setting import Setting
from model.arrays import Integers
from model.errors import InputError
from model.io.rows import is_blank
from model.io.tables import BLANK, Layout, Table, as_table
from model.nodes import whole_number

_LAYOUT = Layout("the routes", {"searcher": [], "round": [], "node": []}, ["searcher", "round", "node"])


def read_routes(source: Any, setting: Setting) -> Integers:
    """(searchers, rounds) looks, from every searcher's node after every round. Round 0 may be left out."""
    table, problem, labels = as_table(source, _LAYOUT), setting.problem, setting.model.graph.labels
    names, searcher = _searchers(table, len(problem.starts))
    round = table.convert("round", whole_number, "a whole number")
    table.refuse((round < 0) | (round > problem.rounds), f"expected a round from 0 to {problem.rounds}")
    node = table.nodes("node", setting.model.finder)
    table.refuse(node == BLANK, "expected a node under node")
    cell = searcher * (problem.rounds + 1) + round
    table.refuse(pd.Index(cell).duplicated(), "repeats the searcher and round of an earlier row")
    rows = np.full((len(names), problem.rounds + 1), -1)
    rows.flat[cell] = np.arange(len(table))
    for who, when in np.argwhere(rows[:, 1:] < 0)[:1]:
        raise InputError(
            f"{table.places.source}: searcher {names[who]} has no row for round {when + 1}; "
            f"expected one for each round from 1 to {problem.rounds}"
        )
    steps, routes = problem.steps, np.empty((len(names), problem.rounds), np.int64)
    for who, position in enumerate(problem.starts):
        if rows[who, 0] >= 0 and node[rows[who, 0]] != steps.node[position]:
            expected = f"expected {labels[steps.node[position]]}, as in `searchers=`"
            raise table.places.error(
                rows[who, 0], f"searcher {names[who]} starts on node {labels[node[rows[who, 0]]]}; {expected}"
            )
        for when, row in enumerate(rows[who, 1:]):
            looks = steps.look[steps.start[position] : steps.start[position + 1]]
            looks = looks[steps.node[steps.end[looks]] == node[row]]
            if not len(looks):
                step = f"from node {labels[steps.node[position]]} to node {labels[node[row]]}"
                why = (
                    "no such step is allowed"
                    if setting.speeds is None
                    else f"it is too far for one round at {setting.speeds[who]:g} km/h"
                )
                raise table.places.error(
                    row, f"searcher {names[who]} cannot go {step} in round {when + 1}: {why}"
                )
            routes[who, when], position = looks[0], steps.end[looks[0]]
    return routes


def _searchers(table: Table, count: int) -> tuple[list[str], Integers]:
    """Their names, and each row's. Numbers count in their order, and other names in the table's."""

    def name(cell: Any) -> str | None:
        number = whole_number(cell)
        return None if is_blank(cell) else str(cell).strip() if number is None else str(number)

    cells = table.convert("searcher", name, "a name or a number")
    names = pd.unique(cells).tolist()
    if all(whole_number(one) is not None for one in names):
        names.sort(key=int)
    if len(names) != count:
        raise InputError(
            f"{table.places.source}: has routes for {len(names)} searcher(s); "
            f"expected {count}, as in `searchers=`, but found {', '.join(map(repr, names[: count + 3]))}"
        )
    return names, pd.Index(names).get_indexer(cells)
