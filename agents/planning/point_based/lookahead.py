"""A value function of alpha vectors, and one round of lookahead over it.

An alpha vector belongs to a node. For each pair of the targets' states, it holds the cost of following some
policy once the agent has moved to that node. The cost of a belief is its lowest product with a vector of a
node that the agent can move to. Such a choice, an *option*, is numbered node × vectors + vector.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.planning.point_based.pomdp import INNER, OUTER, POMDP
from model.arrays import Floats, Indices, Integers
from model.compiled import kernel
from model.compiled.records import Record
from model.sensors import Likelihood, Likelihoods, likelihood_at

Singles = NDArray[np.float32]  # twice as many fit a vector register, and seven digits are plenty

SHORTLIST, ROWS = 2, 3  # places in `Workspace.size`

_IMPOSSIBLE = 1e-12
_CALL = 4  # the rows that take as long to add as it takes to start and finish


@dataclass(frozen=True, eq=False)
class ValueFunction(Record):
    pomdp: POMDP
    alpha: Singles  # (node, outer state × inner state, vector)
    candidates: int  # how many surveys are tried for each target
    negligible: float  # a state less likely than this is left out of a belief
    curiosity: float  # what a survey's information is worth in itself, since a few vectors understate it


@dataclass(frozen=True, eq=False)
class Workspace(Record):
    """The belief being weighed, and what has been worked out about it."""

    belief: Floats  # (target, state)
    support: Indices  # (target, place) the states at which the belief is not 0
    size: Integers  # how long each target's support is, and then the SHORTLIST; and the ROWS added so far
    shortlist: Integers  # the surveys worth trying
    information: Floats  # (2, survey) by place in the shortlist, and working space
    # (2, move) for a caller with aims of its own: a factor on each move's costs, and a cost to add.
    # The factor spares the cost of moving onto the inner target, which must be 1.
    bias: Singles
    marginal: Singles  # (move, place in the outer support, vector) the mean cost over the inner belief
    options: Integers  # (2, pair of reports) the best options after the best survey, and working space
    rows: Indices  # (2, outer state × inner state) the terms of two weighted sums
    weights: Singles
    costs: Singles  # (3, vector)
    likelihood: Floats  # (outer state,)


def new_workspace(pomdp: POMDP, vectors: int) -> Workspace:
    outer, inner = (len(target.start) for target in pomdp.targets)
    nodes, moves = len(pomdp.distance), int(np.diff(pomdp.moves.start).max())
    return Workspace(
        np.zeros((2, max(outer, inner))),
        np.zeros((2, max(outer, inner)), np.uint32),
        np.zeros(4, np.int64),
        np.zeros(2 * nodes + 1, np.int64),
        np.zeros((2, 2 * nodes + 1)),
        np.array([[1] * moves, [0] * moves], np.float32),
        np.zeros((moves, outer, vectors), np.float32),
        np.zeros((2, pomdp.targets[OUTER].reports * pomdp.targets[INNER].reports), np.int64),
        np.zeros((2, outer * inner), np.uint32),
        np.zeros((2, outer * inner), np.float32),
        np.zeros((3, vectors), np.float32),
        np.zeros(outer),
    )


@kernel(inline=True)
def clear(work: Workspace, target: int) -> None:
    for place in range(work.size[target]):
        work.belief[target, work.support[target, place]] = 0
    work.size[target] = 0


@kernel(inline=True)
def include(work: Workspace, target: int, state: int, probability: float) -> None:
    """Add a state to the belief about a target."""
    work.belief[target, state], work.support[target, work.size[target]] = probability, state
    work.size[target] += 1


@kernel(reorder=True)
def add_rows(table: Singles, rows: Indices, weights: Singles | Floats, result: Singles) -> None:
    """result += weights · table[rows], four rows to a pass, since memory traffic is the whole cost."""
    whole = len(rows) & -4
    for done in range(0, whole, 4):
        a, b, c, d = rows[done], rows[done + 1], rows[done + 2], rows[done + 3]
        of_a, of_b = np.float32(weights[done]), np.float32(weights[done + 1])
        of_c, of_d = np.float32(weights[done + 2]), np.float32(weights[done + 3])
        for k in range(len(result)):
            result[k] += of_a * table[a, k] + of_b * table[b, k] + of_c * table[c, k] + of_d * table[d, k]
    for done in range(whole, len(rows)):
        a, of_a = rows[done], np.float32(weights[done])
        for k in range(len(result)):
            result[k] += of_a * table[a, k]


@kernel(inline=True)
def information(sensor: Likelihoods, reports: int, belief: Floats, survey: int) -> float:
    """How much a survey would tell: the variance, over the belief, of its reports' likelihoods."""
    variance = 0.0
    for row in range(survey * reports + 1, (survey + 1) * reports):  # the others settle the first report's
        mean = 0.0
        for entry in range(sensor.start[row], sensor.start[row + 1]):
            deviation = sensor.there[entry] - sensor.elsewhere[row]
            mean += belief[sensor.state[entry]] * deviation
            variance += belief[sensor.state[entry]] * deviation * deviation
        variance -= mean * mean
    return variance


@kernel
def draw_up_shortlist(values: ValueFunction, work: Workspace, agent: int, surveys: Indices) -> None:
    """For each target, the surveys that tell most about it."""
    shortlist, score, distance = work.shortlist, work.information[1], values.pomdp.distance[agent]
    listed, shortlist[0], work.information[0, 0] = 0, surveys[0], 0
    for which in range(2):
        target, belief, last = values.pomdp.targets[which], work.belief[which], listed
        for survey in surveys[: len(surveys) * (work.size[which] > 1)]:
            told = information(target.sensor, target.reports, belief, int(np.int64(survey)))
            if told > _IMPOSSIBLE:
                place, rank = last, told / (1.0 + distance[survey]) ** target.focus
                while place > listed and score[place - 1] < rank:
                    shortlist[place], score[place] = shortlist[place - 1], score[place - 1]
                    work.information[0, place] = work.information[0, place - 1]
                    place -= 1
                shortlist[place], score[place], work.information[0, place] = survey, rank, told
                last = min(last + 1, listed + values.candidates)
        listed = last
    work.size[SHORTLIST] = max(listed, 1)


@kernel
def look_ahead(values: ValueFunction, work: Workspace, agent: int, surveys: int) -> tuple[int, float]:
    """The best of the first `surveys` on the shortlist, and its worth: the cost that it saves, and curiosity.

    `work.options[0]` is left with the best option for each pair of reports: for all alike, with no surveys.
    """
    (start, destination), targets = values.pomdp.moves, values.pomdp.targets
    first, moves = start[agent], np.int64(start[agent + 1] - start[agent])
    inner, rows, weights = work.support[INNER, : work.size[INNER]], work.rows[0], work.weights[0]
    for place, state in enumerate(inner):
        weights[place] = work.belief[INNER, state]
    for move in range(moves):
        alpha = values.alpha[destination[first + move]]
        for place in range(work.size[OUTER]):
            work.marginal[move, place, :] = 0
            block = alpha[work.support[OUTER, place] * len(targets[INNER].start) :]
            add_rows(block, inner, weights, work.marginal[move, place])

    work.size[ROWS] += moves * work.size[OUTER] * (len(inner) + 1)

    reports, best, most = (targets[OUTER].reports, targets[INNER].reports), -1, -np.inf
    unaided, fallback, nothing = 0.0, 0, Likelihood(rows[:0], work.likelihood[:0], 1.0)
    for place in range(-1, surveys):
        survey, expected, outer_report, inner_report = work.shortlist[place], 0.0, nothing, nothing
        for pair in range(reports[OUTER] * reports[INNER] if place >= 0 else 1):
            if place >= 0:
                row = survey * reports[OUTER] + pair // reports[INNER]
                outer_report = likelihood_at(targets[OUTER].sensor, row)
                row = survey * reports[INNER] + pair % reports[INNER]
                inner_report = likelihood_at(targets[INNER].sensor, row)
            cost, option = _best_option(values, work, agent, outer_report, inner_report)
            expected, work.options[1, pair] = expected + cost, option if option >= 0 else fallback
        worth = unaided - expected + values.curiosity * work.information[0, place]
        if place < 0:
            unaided, fallback = expected, work.options[1, 0]
            work.options[0, :] = fallback
        elif worth > most:
            best, most = survey, worth
            for pair in range(work.options.shape[1]):
                work.options[0, pair] = work.options[1, pair]
    return best, most


@kernel(inline=True)
def likelihood_of(likelihood: Likelihood, state: int) -> float:
    result = likelihood.elsewhere
    for entry in range(len(likelihood.state)):
        result = likelihood.there[entry] if likelihood.state[entry] == state else result
    return result


@kernel(inline=True)
def _best_option(
    values: ValueFunction, work: Workspace, agent: int, outer: Likelihood, inner: Likelihood
) -> tuple[float, int]:
    """P(these reports) × the lowest cost given them, and its option, which is −1 if they are impossible.

    The inner report's likelihood is a constant, which meets `work.marginal`, plus a few deviations from it.
    """
    rows, weights, support = work.rows, work.weights, work.support[OUTER, : work.size[OUTER]]
    for state in support:
        work.likelihood[state] = outer.elsewhere
    for entry in range(len(outer.state)):
        work.likelihood[outer.state[entry]] = outer.there[entry]
    on_node, states = values.pomdp.targets[INNER].first, len(values.pomdp.targets[INNER].start)
    constants, deviations, chance = 0, 0, 0.0
    for place, state in enumerate(support):
        weight = work.belief[OUTER, state] * work.likelihood[state]
        if weight > 0:
            rows[0, constants], weights[0, constants] = place, weight * inner.elsewhere
            constants, chance = constants + (inner.elsewhere > 0), chance + weight * inner.elsewhere
            for entry in range(len(inner.state)):
                term = (
                    weight * work.belief[INNER, inner.state[entry]] * (inner.there[entry] - inner.elsewhere)
                )
                rows[1, deviations] = state * states + inner.state[entry]
                weights[1, deviations], deviations, chance = term, deviations + (term != 0), chance + term
    if chance < _IMPOSSIBLE:
        return 0.0, -1

    first, last = values.pomdp.moves.start[agent], values.pomdp.moves.start[agent + 1]
    work.size[ROWS] += (last - first) * (constants + deviations + _CALL)
    costs, lowest, nodes = work.costs[0], work.costs[1], work.costs[2]
    for move in range(last - first):
        node = values.pomdp.moves.destination[first + move]
        costs[:] = 0
        add_rows(work.marginal[move], rows[0, :constants], weights[0], costs)
        add_rows(values.alpha[node], rows[1, :deviations], weights[1], costs)
        scale, meeting = work.bias[0, move], 0.0
        for state in range(on_node[node], on_node[node + 1]):
            if scale < 1 and work.belief[INNER, state]:
                meeting += work.belief[INNER, state] * likelihood_of(inner, state)
        offset, label = np.float32(chance * work.bias[1, move] + (1 - scale) * meeting), np.float32(node)
        for k in range(len(costs)):  # a minimum for each vector, unlike one over all, uses the whole register
            cost, old, old_label = scale * costs[k] + offset, lowest[k], nodes[k]
            better = (cost < old) | (move == 0)
            lowest[k], nodes[k] = cost if better else old, label if better else old_label
    best, least = 0, lowest[0]
    for k in range(1, len(lowest)):
        if lowest[k] < least:
            best, least = k, lowest[k]
    return float(least), int(nodes[best]) * len(lowest) + best
