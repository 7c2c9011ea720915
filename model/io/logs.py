"""A log: where an observer stood in each round, and what its surveys reported."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from pandas.api.types import infer_dtype

from model.arrays import Flags, Integers
from model.graph import Graph
from model.io.rows import is_blank
from model.io.tables import BLANK, Layout, Places, Table, as_table
from model.nodes import NodeFinder, whole_number

MAX_ROUNDS = 20_000_000

_LAYOUT = Layout(
    "the log",
    {"round": ["rounds"], "agent": ["observer"], "survey": ["surveyed"], "found": []},
    required=["round"],
)
_NO, _YES, _CAUGHT = range(3)
_REPORTS = {
    **dict.fromkeys(["no", "n", "false", "f", "0"], _NO),
    **dict.fromkeys(["yes", "y", "true", "t", "1"], _YES),
    "caught": _CAUGHT,
}


@dataclass(frozen=True)
class Log:
    """Nodes are positions. A step counts rounds from 0, gaps included."""

    first_round: int
    agent: Integers  # (steps,) BLANK throughout if there is no observer
    survey_step: Integers  # (surveys,)
    survey_node: Integers  # (surveys,)
    found: Flags  # (surveys,)
    caught: bool  # the target ended the last round on the observer's node
    places: Places
    row_step: Integers  # (rows,)
    survey_row: Integers  # (surveys,)

    def __len__(self) -> int:
        return len(self.agent)

    @property
    def rounds(self) -> Integers:
        return np.arange(self.first_round, self.first_round + len(self))

    @property
    def has_observer(self) -> bool:
        return bool(self.agent[0] != BLANK)


def read_log(source: Any, graph: Graph) -> Log:
    """From the path of a CSV file, or a DataFrame, with the columns round, agent, survey and found."""
    table, finder = as_table(source, _LAYOUT), NodeFinder(graph)
    rounds = _rounds(table)
    step = rounds - rounds[0]
    agent = _observer(table, step, table.nodes("agent", finder))
    survey, report = table.nodes("survey", finder), _reports(table)
    table.refuse(report[:-1] == _CAUGHT, "only the last row may say caught")
    caught = bool(report[-1] == _CAUGHT)
    if caught:
        if agent[-1] == BLANK or survey[-1] not in (BLANK, agent[-1]):
            problem = "caught means on the observer's node; expected that node under agent, and no survey"
            raise table.places.error(len(table) - 1, problem)
        survey[-1] = report[-1] = BLANK
    surveyed = survey != BLANK
    table.refuse(surveyed & (report == BLANK), "a survey with no report; expected yes or no under found")
    table.refuse(~surveyed & (report != BLANK), "a report with no survey; expected a node under survey")
    rows = np.flatnonzero(surveyed)
    return Log(
        int(rounds[0]),
        agent,
        step[rows],
        survey[rows],
        report[rows] == _YES,
        caught,
        table.places,
        step,
        rows,
    )


def _rounds(table: Table) -> Integers:
    rounds = table.columns["round"]
    if infer_dtype(rounds, skipna=False) == "string":
        with suppress(ValueError, OverflowError):  # a long log is spared looking at each cell in Python
            rounds = rounds.astype(np.int64)
    if rounds.dtype.kind != "i":
        rounds = table.convert(
            "round", _round, lambda cell: f"expected a whole number under round, not {cell!r}"
        )
    rounds = rounds.astype(np.int64)
    table.refuse((rounds >= 10**18) | (rounds <= -(10**18)), "expected a round of at most 18 digits")
    for row in np.flatnonzero(rounds[1:] < rounds[:-1])[:1] + 1:
        problem = f"round {rounds[row]} comes after round {rounds[row - 1]}; expected rounds in order"
        raise table.places.error(row, problem)
    table.refuse(
        rounds >= int(rounds[0]) + MAX_ROUNDS,
        f"too far from the first round, {rounds[0]}; a log may span at most {MAX_ROUNDS:,} rounds",
    )
    return rounds


def _round(cell: Any) -> int | None:
    return whole_number(cell.strip() if isinstance(cell, str) else cell)


def _observer(table: Table, step: Integers, nodes: Integers) -> Integers:
    """Its node at every step. Where the log gives none, it has stayed."""
    agent = np.full(step[-1] + 1, BLANK)
    rows = np.flatnonzero(nodes != BLANK)
    if not rows.size:
        return agent
    if step[rows[0]] > 0:
        raise table.places.error(
            0, "expected the observer's node in the first round, as later rounds give it"
        )
    step, nodes = step[rows], nodes[rows]
    for clash in np.flatnonzero((step[1:] == step[:-1]) & (nodes[1:] != nodes[:-1]))[:1]:
        problem = f"{table.places.of(rows[clash])} has another observer node for this round; expected one"
        raise table.places.error(rows[clash + 1], problem)
    return np.repeat(nodes, np.diff(step, append=len(agent)))


def _reports(table: Table) -> Integers:
    if "found" not in table.columns:
        return np.full(len(table), BLANK)
    return table.convert(
        "found", _report, lambda cell: f"expected yes, no or caught under found, not {cell!r}"
    )


def _report(cell: Any) -> int | None:
    number = whole_number(cell)
    return BLANK if is_blank(cell) else _REPORTS.get(str(cell if number is None else number).strip().lower())
