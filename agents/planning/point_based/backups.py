"""The point-based backup: a new alpha vector for each of a node's belief points."""

from dataclasses import dataclass

import numpy as np

from agents.planning.backup import back_up, mover
from agents.planning.point_based.lookahead import (
    Singles,
    ValueFunction,
    Workspace,
    clear,
    draw_up_shortlist,
    include,
    likelihood_of,
    look_ahead,
    reachable,
    report_likelihood,
)
from agents.planning.point_based.pomdp import OUTER, POMDP
from model.compiled import kernel
from model.compiled.records import Record
from model.core.likelihoods import Likelihood
from model.core.transitions import matrix_for
from model.support.arrays import Indices, Integers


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
    ahead: Singles  # (outer state, inner state, vector) one node's costs as a round starts
    scratch: Singles  # for `back_up`


def new_policy_graph(pomdp: POMDP, vectors: int) -> PolicyGraph:
    outer, inner = pomdp.targets
    cases = len(outer.start) if outer.seen and not inner.seen else 1
    shape = len(pomdp.distance), cases, vectors
    ahead = np.zeros((len(outer.start), len(inner.start), vectors), np.float32)
    return PolicyGraph(
        survey=np.zeros(shape, np.int32),
        option=np.zeros((*shape, outer.reports * inner.reports), np.int32),
        ahead=ahead,
        scratch=np.zeros(2 * ahead.size, np.float32),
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
    outer, inner = pomdp.targets
    ahead = policy.ahead.reshape(-1)
    for agent in order:
        if inner.seen:
            _take_best_moves(values, agent, ahead)
        else:
            if improve:
                _improve(values, points, policy, work, agent)
            _evaluate(values, policy, agent)
        for place in range(len(ahead)):
            ahead[place] = np.float32(pomdp.round_cost) + np.float32(pomdp.discount) * ahead[place]
        back_up(
            mover(matrix_for(outer.motion, agent, pomdp.distance[agent]), outer.first, agent),
            mover(matrix_for(inner.motion, agent, pomdp.distance[agent]), inner.first, agent),
            pomdp.meeting_cost,
            policy.ahead,
            policy.scratch,
            values.alpha[agent].reshape(policy.ahead.shape),
        )


@kernel(inline=True)
def _improve(
    values: ValueFunction, points: BeliefSet, policy: PolicyGraph, work: Workspace, agent: int
) -> None:
    """Give each vector the best survey at its belief point, and the best option after each report."""
    outer_seen = values.pomdp.targets[OUTER].seen
    surveys, options = policy.survey[agent], policy.option[agent]
    last = points.count[agent] - 1
    for point in range(last + 1):
        _load_point(values, points, work, agent, point)
        shortlisted = draw_up_shortlist(values, work, agent, points.surveys[agent])
        for case in range(len(surveys)):
            if outer_seen:
                clear(work.beliefs[OUTER])
                include(work.beliefs[OUTER], case, 1.0)
            survey, _ = look_ahead(values, work, agent, shortlisted)
            end = surveys.shape[1] if point == last else point + 1  # spare vectors repeat the last
            for vector in range(point, end):
                surveys[case, vector] = survey
                for pair, option in enumerate(work.best_options):
                    options[case, vector, pair] = option


@kernel(inline=True)
def _load_point(values: ValueFunction, points: BeliefSet, work: Workspace, agent: int, point: int) -> None:
    for which, belief in enumerate(work.beliefs):
        clear(belief)
        if not values.pomdp.targets[which].seen:
            for place, probability in enumerate(points.probability[which][agent, point]):
                if probability > values.negligible:
                    include(belief, points.states[which][agent, place], probability)


@kernel
def _evaluate(values: ValueFunction, policy: PolicyGraph, agent: int) -> None:
    """Fill in `policy.ahead`: for each vector and state, Σ P(reports) × the vector that follows them."""
    outer, inner = values.pomdp.targets
    _, inner_states, vectors = policy.ahead.shape
    for state, block in enumerate(policy.ahead):
        case = state if outer.seen else 0
        block[:] = 0
        for vector in range(vectors):
            survey = policy.survey[agent, case, vector]
            for report in range(outer.reports):
                weight = likelihood_of(report_likelihood(outer, survey, report), state)
                if weight == 0:
                    continue
                for other in range(inner.reports):
                    option = np.uint32(policy.option[agent, case, vector, report * inner.reports + other])
                    node, successor = divmod(option, np.uint32(vectors))
                    following = values.alpha[node, state * inner_states :, successor]
                    _add_weighted(
                        weight, report_likelihood(inner, survey, other), following, block[:, vector]
                    )


@kernel(inline=True)
def _add_weighted(weight: float, likelihood: Likelihood, costs: Singles, result: Singles) -> None:
    """result += weight × likelihood × costs, state by state."""
    elsewhere = np.float32(weight * likelihood.default)
    if elsewhere > 0:
        for state in range(len(result)):
            result[state] += elsewhere * costs[state]
    for entry, state in enumerate(likelihood.state):
        result[state] += (np.float32(weight * likelihood.values[entry]) - elsewhere) * costs[state]


@kernel
def _take_best_moves(values: ValueFunction, agent: int, best: Singles) -> None:
    """With nothing hidden one vector a node is exact, and each state takes its own best move."""
    best[:] = np.inf
    for node in reachable(values.pomdp, agent):
        costs = values.alpha[node].reshape(-1)
        for state in range(len(best)):
            best[state] = costs[state] if costs[state] < best[state] else best[state]
