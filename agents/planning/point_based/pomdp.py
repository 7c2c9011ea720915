"""A POMDP in which an agent surveys and moves on a graph, and two targets move independently.

Each round the agent surveys a node and gets a report on each target. It then moves, and then the targets do.
The episode ends when it meets either. It knows its own node, so the problem has mixed observability
(Ong, Png, Hsu and Lee, 2010), and its belief is the product of one about each target.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from model.compiled.records import Record
from model.core.chain import Chain
from model.core.graph import Graph
from model.core.likelihoods import Likelihoods
from model.core.matrices import csr_from_entries
from model.core.transitions import Transitions, new_transitions
from model.support.arrays import Floats, Indices, Integers

OUTER, INNER = 0, 1  # the targets, by their axes in an alpha vector


class Moves(NamedTuple):
    """The agent's moves from node i are entries start[i] to start[i + 1]."""

    start: Indices  # (nodes + 1,)
    destination: Indices  # (moves,)


@dataclass(frozen=True, eq=False)
class Target(Record):
    motion: Transitions
    first: Indices  # (nodes + 1,) the hidden states on node i are first[i] to first[i + 1]
    start: Floats  # (states,) in proportion to its chance of starting there, if the agent does not
    sensor: Likelihoods  # P(report | survey, state) is the row survey × reports + report
    reports: int
    seen: bool  # whether its state shows as each round starts
    start_known: bool  # whether its first node shows
    focus: int  # surveys about it are ranked by their information ÷ (1 + their distance) to this power


@dataclass(frozen=True, eq=False)
class POMDP(Record):
    """The agent minimises its discounted cost. If only one target is seen, it must be the outer one."""

    moves: Moves
    distance: Integers  # (nodes, nodes)
    targets: tuple[Target, Target]
    meeting_cost: Floats  # as `back_up` takes it
    round_cost: float  # of a round that no meeting ends
    discount: float


def seen_target(motion: Transitions, first: Indices, start: Floats) -> Target:
    """A target in sight, about which a survey has nothing to add."""
    nodes = len(first) - 1
    blind = Likelihoods(np.zeros(nodes + 1, np.int64), np.empty(0, np.uint32), np.empty(0), np.ones(nodes))
    return Target(motion, first, start, blind, 1, True, True, 0)


def absent_target(nodes: int) -> Target:
    """The outer target of a problem that has only one. Its single state lies on no node."""
    still = new_transitions(Chain(Graph([0], []), "still", csr_from_entries(1, [0], [0], [1.0])))
    return seen_target(still, np.zeros(nodes + 1, np.uint32), np.ones(1))
