"""A value function of alpha vectors (Smallwood and Sondik, 1973), and one round of lookahead over it.

An alpha vector belongs to a node. For each pair of the targets' states, it holds the cost of following some
policy once the agent has moved to that node. An *option* is a move with a vector of the node that it reaches,
and is numbered node × vectors + vector. At the belief b, surveying s and then taking the best option costs

    Q(b, s) = Σ over reports z of the minimum over options α of Σ over states x of P(z | x, s) b(x) α(x)

The belief and the likelihood are each a product of one factor for each target. Most likelihoods are constant
but on a few states. So the sum over the inner target's states is taken once, in `_marginalise`, and each
report only corrects it on those few.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.planning.backup import add_rows
from agents.planning.point_based.pomdp import INNER, OUTER, POMDP, Target
from model.compiled import kernel
from model.compiled.records import Record
from model.core.likelihoods import Likelihood, likelihood_at
from model.support.arrays import Floats, Indices, Integers

Singles = NDArray[np.float32]  # twice as many fit a vector register, and seven digits are plenty

NO_SURVEY = -1

_NO_OPTION = -1
_IMPOSSIBLE = 1e-12  # a probability
_CALL_OVERHEAD = 4  # of `add_rows`, in rows


@dataclass(frozen=True, eq=False)
class ValueFunction(Record):
    pomdp: POMDP
    alpha: Singles  # (node, outer state × inner state, vector)
    candidates: int  # how many surveys are tried for each target
    negligible: float  # a state less likely than this is left out of a belief
    information_bonus: float  # what a unit of information is worth in itself, as a few vectors understate it


@dataclass(frozen=True, eq=False)
class SparseBelief(Record):
    probability: Floats  # (state,)
    states: Indices  # starts with those whose probability is not 0
    size: Integers  # (1,) how many those are


@dataclass(frozen=True, eq=False)
class Shortlist(Record):
    """The surveys worth trying: first those about the outer target, from the highest priority down."""

    survey: Integers
    information: Floats
    priority: Floats


@dataclass(frozen=True, eq=False)
class Terms(Record):
    """Room for the terms of a weighted sum of a table's rows."""

    row: Indices
    weight: Singles


@dataclass(frozen=True, eq=False)
class Workspace(Record):
    """The belief at which to look ahead, and all that is worked out about it."""

    beliefs: tuple[SparseBelief, SparseBelief]  # by target
    # A caller with aims of its own may scale the costs of each move, and add to them.
    # The cost of moving onto the inner target is then taken to be 1, and is not scaled.
    move_scale: Singles  # (move,)
    move_offset: Singles  # (move,)
    shortlist: Shortlist
    best_options: Integers  # (pair of reports,) after the best survey
    rows_added: Integers  # (1,) the work done so far

    options: Integers  # (pair of reports,) after the survey that is being tried
    marginal: Singles  # (move, place in the outer support, vector) the mean cost over the inner belief
    marginal_terms: Terms  # rows of `marginal`
    alpha_terms: Terms  # rows of a node's `alpha`
    outer_likelihood: Floats  # (outer state,)
    costs: Singles  # (vector,) after one move
    lowest_costs: Singles  # (vector,) after any move so far
    lowest_nodes: Singles  # (vector,) where those moves lead; as floats, so that the choice vectorises


def new_workspace(pomdp: POMDP, vectors: int) -> Workspace:
    outer, inner = (len(target.start) for target in pomdp.targets)
    surveys = 2 * len(pomdp.distance) + 1
    moves = int(np.diff(pomdp.moves.start).max())
    pairs = pomdp.targets[OUTER].reports * pomdp.targets[INNER].reports
    return Workspace(
        beliefs=(_new_belief(outer), _new_belief(inner)),
        move_scale=np.ones(moves, np.float32),
        move_offset=np.zeros(moves, np.float32),
        shortlist=Shortlist(np.zeros(surveys, np.int64), np.zeros(surveys), np.zeros(surveys)),
        best_options=np.zeros(pairs, np.int64),
        rows_added=np.zeros(1, np.int64),
        options=np.zeros(pairs, np.int64),
        marginal=np.zeros((moves, outer, vectors), np.float32),
        marginal_terms=_new_terms(outer),
        alpha_terms=_new_terms(outer * inner),
        outer_likelihood=np.zeros(outer),
        costs=np.zeros(vectors, np.float32),
        lowest_costs=np.zeros(vectors, np.float32),
        lowest_nodes=np.zeros(vectors, np.float32),
    )


def _new_belief(states: int) -> SparseBelief:
    return SparseBelief(np.zeros(states), np.zeros(states, np.uint32), np.zeros(1, np.int64))


def _new_terms(room: int) -> Terms:
    return Terms(np.zeros(room, np.uint32), np.zeros(room, np.float32))


@kernel(allocates=True, inline=True)
def support(belief: SparseBelief) -> Indices:
    return belief.states[: belief.size[0]]


@kernel(inline=True)
def clear(belief: SparseBelief) -> None:
    for state in support(belief):
        belief.probability[state] = 0
    belief.size[0] = 0


@kernel(inline=True)
def include(belief: SparseBelief, state: int, probability: float) -> None:
    belief.probability[state] = probability
    belief.states[belief.size[0]] = state
    belief.size[0] += 1


@kernel(inline=True)
def likelihood_of(likelihood: Likelihood, state: int) -> float:
    result = likelihood.default
    for entry in range(len(likelihood.state)):
        if likelihood.state[entry] == state:
            result = likelihood.values[entry]
    return result


@kernel(inline=True)
def information(target: Target, belief: Floats, survey: int) -> float:
    """How much a survey would tell: the variance, over the belief, of its reports' likelihoods."""
    sensor = target.sensor
    variance = 0.0
    for report in range(1, target.reports):  # these settle the likelihood of report 0
        row = survey * target.reports + report
        mean = 0.0
        for entry in range(sensor.start[row], sensor.start[row + 1]):
            deviation = sensor.values[entry] - sensor.default[row]
            mean += belief[sensor.state[entry]] * deviation
            variance += belief[sensor.state[entry]] * deviation * deviation
        variance -= mean * mean
    return variance


@kernel
def draw_up_shortlist(values: ValueFunction, work: Workspace, agent: int, surveys: Indices) -> int:
    """List, for each target, those of `surveys` that tell most about it. Return how many are listed."""
    distance = values.pomdp.distance[agent]
    length = 0
    for which, target in enumerate(values.pomdp.targets):
        belief = work.beliefs[which]
        if belief.size[0] <= 1:
            continue
        first = length
        for survey in surveys:
            told = information(target, belief.probability, int(np.int64(survey)))
            if told > _IMPOSSIBLE:
                priority = told / (1.0 + distance[survey]) ** target.focus
                _insert(work.shortlist, first, length, survey, told, priority)
                length = min(length + 1, first + values.candidates)
    return length


@kernel(inline=True)
def _insert(shortlist: Shortlist, first: int, last: int, survey: int, told: float, priority: float) -> None:
    """One step of an insertion sort, into the places from `first` to `last`."""
    place = last
    while place > first and shortlist.priority[place - 1] < priority:
        shortlist.survey[place] = shortlist.survey[place - 1]
        shortlist.information[place] = shortlist.information[place - 1]
        shortlist.priority[place] = shortlist.priority[place - 1]
        place -= 1
    shortlist.survey[place] = survey
    shortlist.information[place] = told
    shortlist.priority[place] = priority


@kernel
def look_ahead(values: ValueFunction, work: Workspace, agent: int, shortlisted: int) -> tuple[int, float]:
    """The best of the first surveys on the shortlist, and its worth: the cost that it saves, and its bonus.

    It fills in `work.best_options`. With none shortlisted the result is NO_SURVEY, and the options are alike.
    """
    _marginalise(values, work, agent)
    unaided_cost, unaided_option = _best_option(values, work, agent, NO_SURVEY, 0)
    work.best_options[:] = agent * values.alpha.shape[2] if unaided_option == _NO_OPTION else unaided_option
    fallback = work.best_options[0]
    best_survey = NO_SURVEY
    best_worth = 0.0
    for place in range(shortlisted):
        survey = work.shortlist.survey[place]
        worth = unaided_cost + values.information_bonus * work.shortlist.information[place]
        for pair in range(len(work.options)):
            cost, option = _best_option(values, work, agent, survey, pair)
            worth -= cost
            work.options[pair] = fallback if option == _NO_OPTION else option
        if best_survey == NO_SURVEY or worth > best_worth:
            best_survey = survey
            best_worth = worth
            for pair, option in enumerate(work.options):
                work.best_options[pair] = option
    return best_survey, best_worth


@kernel(inline=True)
def _marginalise(values: ValueFunction, work: Workspace, agent: int) -> None:
    """Fill in `work.marginal`."""
    outer, inner = work.beliefs
    weights = work.alpha_terms.weight
    for place, state in enumerate(support(inner)):
        weights[place] = inner.probability[state]
    nodes = reachable(values.pomdp, agent)
    for move, node in enumerate(nodes):
        for place, state in enumerate(support(outer)):
            mean = work.marginal[move, place]
            mean[:] = 0
            add_rows(values.alpha[node, state * len(inner.probability) :], support(inner), weights, mean)
    work.rows_added[0] += len(nodes) * outer.size[0] * (inner.size[0] + 1)


@kernel(allocates=True, inline=True)
def reachable(pomdp: POMDP, agent: int) -> Indices:
    """The nodes that the agent can move to."""
    return pomdp.moves.destination[pomdp.moves.start[agent] : pomdp.moves.start[agent + 1]]


@kernel(inline=True)
def report_likelihood(target: Target, survey: int, report: int) -> Likelihood:
    """Without a survey, report 0 is sure. For kernels only: the result is a view."""
    if survey == NO_SURVEY:
        return Likelihood(target.sensor.state[:0], target.sensor.values[:0], 1.0 if report == 0 else 0.0)
    return likelihood_at(target.sensor, survey * target.reports + report)


@kernel
def _best_option(
    values: ValueFunction, work: Workspace, agent: int, survey: int, pair: int
) -> tuple[float, int]:
    """P(this pair of reports) × the lowest cost given them, and its option, if they are possible."""
    outer, inner = values.pomdp.targets
    of_outer = report_likelihood(outer, survey, pair // inner.reports)
    of_inner = report_likelihood(inner, survey, pair % inner.reports)
    chance, marginal_rows, alpha_rows = _list_terms(work, of_outer, of_inner)
    if chance < _IMPOSSIBLE:
        return 0.0, _NO_OPTION

    costs = work.costs
    work.lowest_costs[:] = np.inf
    for move, node in enumerate(reachable(values.pomdp, agent)):
        costs[:] = 0
        add_rows(work.marginal[move], marginal_rows, work.marginal_terms.weight, costs)
        add_rows(values.alpha[node], alpha_rows, work.alpha_terms.weight, costs)
        work.rows_added[0] += len(marginal_rows) + len(alpha_rows) + _CALL_OVERHEAD
        scale = work.move_scale[move]
        collision = _chance_on_node(inner, work.beliefs[INNER], of_inner, node)
        offset = chance * work.move_offset[move] + (1 - scale) * collision
        _keep_lowest(work, scale, np.float32(offset), np.float32(node))

    lowest = work.lowest_costs
    best = 0
    least = lowest[0]
    for vector in range(1, len(lowest)):
        if lowest[vector] < least:
            best = vector
            least = lowest[vector]
    return float(least), int(work.lowest_nodes[best]) * len(lowest) + best


@kernel(inline=True)
def _list_terms(
    work: Workspace, of_outer: Likelihood, of_inner: Likelihood
) -> tuple[float, Indices, Indices]:
    """Write Σ P(reports | x) b(x) α(x) as rows of `marginal`, and rows of `alpha` that correct those.

    Return P(reports), and the two lists of rows.
    """
    outer, inner = work.beliefs
    for state in support(outer):
        work.outer_likelihood[state] = of_outer.default
    for entry, state in enumerate(of_outer.state):
        work.outer_likelihood[state] = of_outer.values[entry]

    chance = 0.0
    marginals = corrections = 0
    for place, state in enumerate(support(outer)):
        weight = outer.probability[state] * work.outer_likelihood[state]
        if weight == 0:
            continue
        if of_inner.default > 0:
            term = weight * of_inner.default
            marginals = _append(work.marginal_terms, marginals, place, term)
            chance += term
        for entry, other in enumerate(of_inner.state):
            term = weight * inner.probability[other] * (of_inner.values[entry] - of_inner.default)
            if term != 0:
                row = state * len(inner.probability) + other
                corrections = _append(work.alpha_terms, corrections, row, term)
                chance += term
    return chance, work.marginal_terms.row[:marginals], work.alpha_terms.row[:corrections]


@kernel(inline=True)
def _append(terms: Terms, count: int, row: int, weight: float) -> int:
    terms.row[count] = row
    terms.weight[count] = weight
    return count + 1


@kernel(inline=True)
def _chance_on_node(target: Target, belief: SparseBelief, report: Likelihood, node: int) -> float:
    """P(the report, and that the target is on this node)."""
    chance = 0.0
    for state in range(target.first[node], target.first[node + 1]):
        if belief.probability[state] > 0:
            chance += belief.probability[state] * likelihood_of(report, state)
    return chance


@kernel(inline=True)
def _keep_lowest(work: Workspace, scale: np.float32, offset: np.float32, node: np.float32) -> None:
    """A minimum for each vector, unlike one over all of them, fills the processor's vector registers."""
    costs, lowest, nodes = work.costs, work.lowest_costs, work.lowest_nodes
    for vector in range(len(costs)):
        cost = scale * costs[vector] + offset
        old_cost, old_node = lowest[vector], nodes[vector]
        lowest[vector] = cost if cost < old_cost else old_cost
        nodes[vector] = node if cost < old_cost else old_node
