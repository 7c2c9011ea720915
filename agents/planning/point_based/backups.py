"""The point-based backup: a new alpha vector for each of a node's belief points."""

from dataclasses import dataclass

import numpy as np

from agents.planning.point_based.lookahead import (
    SHORTLIST,
    Singles,
    ValueFunction,
    Workspace,
    add_rows,
    clear,
    draw_up_shortlist,
    include,
    likelihood_of,
    look_ahead,
)
from agents.planning.point_based.pomdp import INNER, ON_ARRIVAL, ON_ENTRY, OUTER, POMDP
from model.arrays import Indices, Integers
from model.compiled import kernel
from model.compiled.records import Record
from model.motion.sparse import CSR
from model.motion.transitions import rows_at
from model.sensors import likelihood_at


@dataclass(frozen=True, eq=False)
class BeliefSet(Record):
    """Beliefs as a round starts, filed under the agent's node. Each covers the states near that node."""

    surveys: Indices  # (node, place) the nodes worth surveying from there, nearest first
    states: tuple[Indices, Indices]  # by target, (node, place)
    probability: tuple[Singles, Singles]  # by target, (node, belief, place)
    count: Integers  # (node,)


@dataclass(frozen=True, eq=False)
class PolicyGraph(Record):
    """What each alpha vector does. Where the outer target is seen, each of its states is a *case*."""

    survey: Integers  # (node, case, vector)
    option: Integers  # (node, case, vector, pair of reports)
    scratch: Singles  # (2, outer state × inner state, vector)


def new_policy_graph(pomdp: POMDP, vectors: int) -> PolicyGraph:
    outer, inner = pomdp.targets
    shape = len(pomdp.distance), len(outer.start) if outer.seen and not inner.seen else 1, vectors
    return PolicyGraph(
        np.zeros(shape, np.int32),
        np.zeros((*shape, outer.reports * inner.reports), np.int32),
        np.zeros((2, len(outer.start) * len(inner.start), vectors), np.float32),
    )


@kernel
def sweep(
    values: ValueFunction,
    points: BeliefSet,
    policy: PolicyGraph,
    work: Workspace,
    order: Integers,
    improve: bool,
) -> None:
    """Back up these nodes in turn, in place. Unless it is to `improve` the policy, it only evaluates it."""
    pomdp = values.pomdp
    outer, inner = len(pomdp.targets[OUTER].start), len(pomdp.targets[INNER].start)
    ahead, halfway = policy.scratch[0], policy.scratch[1]
    for agent in order:
        if pomdp.targets[INNER].seen:
            _take_best_moves(values, agent, ahead)
        else:
            if improve:
                _improve(values, points, policy, work, agent)
            _follow(values, policy, agent, ahead)
        flat = ahead.reshape(-1)
        for place in range(len(flat)):
            flat[place] *= np.float32(pomdp.discount)
        _end_on_meeting(pomdp, agent, ON_ARRIVAL, ahead)
        moves = rows_at(pomdp.targets[INNER].motion, agent, pomdp.distance[agent])
        for first in range(0, outer * inner, inner):
            _expect(moves, ahead[first : first + inner], pomdp.round_cost, halfway[first : first + inner])
        moves = rows_at(pomdp.targets[OUTER].motion, agent, pomdp.distance[agent])
        _expect(moves, halfway.reshape(outer, -1), 0.0, values.alpha[agent].reshape(outer, -1))
        _end_on_meeting(pomdp, agent, ON_ENTRY, values.alpha[agent])


@kernel(inline=True)
def _improve(
    values: ValueFunction,
    points: BeliefSet,
    policy: PolicyGraph,
    work: Workspace,
    agent: int,
) -> None:
    """Give each vector the best survey at its belief point, and the best option after each report."""
    outer_seen = values.pomdp.targets[OUTER].seen
    for vector in range(values.alpha.shape[2]):
        point = min(vector, points.count[agent] - 1)
        if point == vector:
            for target in range(2):
                clear(work, target)
                for place in range(0 if target == OUTER and outer_seen else points.states[target].shape[1]):
                    probability = points.probability[target][agent, point, place]
                    if probability > values.negligible:
                        include(work, target, points.states[target][agent, place], probability)
            draw_up_shortlist(values, work, agent, points.surveys[agent])
        for case in range(policy.survey.shape[1]):
            survey, options = policy.survey[agent, case], policy.option[agent, case]
            if point == vector:
                if outer_seen:
                    clear(work, OUTER)
                    include(work, OUTER, case, 1.0)
                survey[vector] = look_ahead(values, work, agent, work.size[SHORTLIST])[0]
            survey[vector] = survey[point]
            for pair in range(options.shape[1]):
                options[vector, pair] = work.options[0, pair] if point == vector else options[point, pair]


@kernel
def _follow(values: ValueFunction, policy: PolicyGraph, agent: int, result: Singles) -> None:
    """Each vector's cost from each state as a round starts: Σ P(reports) × the vector that follows them."""
    targets, vectors = values.pomdp.targets, np.uint32(result.shape[1])
    inner, reports = len(targets[INNER].start), (targets[OUTER].reports, targets[INNER].reports)
    for state in range(len(result) // inner):
        case, block = min(state, policy.survey.shape[1] - 1), result[state * inner : (state + 1) * inner]
        block[:] = 0
        for vector in range(vectors):
            survey = policy.survey[agent, case, vector]
            for report in range(reports[OUTER]):
                weight = likelihood_of(
                    likelihood_at(targets[OUTER].sensor, survey * reports[OUTER] + report), state
                )
                for other in range(reports[INNER] if weight else 0):
                    option = np.uint32(policy.option[agent, case, vector, report * reports[INNER] + other])
                    following, k = values.alpha[option // vectors, state * inner :], option % vectors
                    row = survey * reports[INNER] + other
                    covered, within, elsewhere = likelihood_at(targets[INNER].sensor, row)
                    common = np.float32(weight * elsewhere)
                    for place in range(inner if common else 0):
                        block[place, vector] += common * following[place, k]
                    for entry, place in enumerate(covered):
                        block[place, vector] += (np.float32(weight * within[entry]) - common) * following[
                            place, k
                        ]


@kernel
def _take_best_moves(values: ValueFunction, agent: int, result: Singles) -> None:
    """With nothing hidden, one vector a node is exact, and the backup is Bellman's."""
    best = result.reshape(-1)
    best[:] = np.inf
    for move in range(values.pomdp.moves.start[agent], values.pomdp.moves.start[agent + 1]):
        costs = values.alpha[values.pomdp.moves.destination[move]].reshape(-1)
        for state in range(len(best)):
            best[state] = costs[state] if costs[state] < best[state] else best[state]


@kernel
def _expect(moves: CSR, costs: Singles, extra: float, result: Singles) -> None:
    """result = extra + T costs, for a transition matrix T."""
    for state in range(len(result)):
        first, last = moves.start[state], moves.start[state + 1]
        if result.shape[1] == 1:  # rows this short are not worth a call
            total = extra
            for entry in range(first, last):
                total += moves.probability[entry] * costs[moves.destination[entry], 0]
            result[state, 0] = total
        else:
            result[state, :] = extra
            add_rows(costs, moves.destination[first:last], moves.probability[first:last], result[state])


@kernel(inline=True)
def _end_on_meeting(pomdp: POMDP, agent: int, when: int, costs: Singles) -> None:
    outer, inner, states = (
        pomdp.targets[OUTER].first,
        pomdp.targets[INNER].first,
        len(pomdp.targets[INNER].start),
    )
    for state in range(len(costs) // states):
        met = int(outer[agent] <= state < outer[agent + 1])
        for other in range(0 if met else inner[agent], states if met else inner[agent + 1]):
            both = int(inner[agent] <= other < inner[agent + 1])
            costs[state * states + other, :] = pomdp.meeting_cost[when, met, both]
