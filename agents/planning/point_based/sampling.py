"""Belief sampling: imagined episodes under the present policy, and a few belief points to stand for them."""

from dataclasses import replace

import numpy as np

from agents.planning.point_based.backups import BeliefSet
from agents.planning.point_based.lookahead import (
    Singles,
    SparseBelief,
    ValueFunction,
    Workspace,
    clear,
    draw_up_shortlist,
    include,
    look_ahead,
    reachable,
    report_likelihood,
    support,
)
from agents.planning.point_based.pomdp import INNER, POMDP, Target
from model.compiled import kernel
from model.core.likelihoods import sample_report
from model.core.random import Stream, below, uniform
from model.core.transitions import row_for
from model.support.arrays import Floats, Indices, Integers, owners

_TRACE = 1e-9  # of a start on every state, so that episodes can begin on a target's one starting node too


@kernel
def sample_beliefs(
    values: ValueFunction,
    samples: BeliefSet,
    work: Workspace,
    mass: Floats,
    rounds: int,
    exploration: float,
    stream: Stream,
) -> None:
    """Add the beliefs of this many rounds to `samples`, in place of the oldest.

    mass: a row of zeros, in which each new belief is built.
    exploration: the share of random moves. A move with no good vector behind it would never be tried.
    """
    pomdp = values.pomdp
    nodes = len(pomdp.distance)
    agent = origin = 0
    going = False
    for _ in range(rounds):
        if not going:  # episodes start where samples are scarce
            origin = (origin + 1) % nodes
            other = below(stream, nodes)
            agent = origin if samples.count[origin] <= samples.count[other] else other
            for which, target in enumerate(pomdp.targets):
                covered = samples.states[which][agent]
                for state in covered:
                    mass[state] = target.start[state] + _TRACE
                _adopt(target, work.beliefs[which], agent, covered, mass, 0.0)
                if target.seen:
                    _reveal(work.beliefs[which], stream)
                elif target.start_known:
                    _reveal_node(target, work.beliefs[which], mass, stream)
                    _adopt(target, work.beliefs[which], agent, covered, mass, 0.0)
        _keep_sample(samples, work, agent)

        shortlisted = draw_up_shortlist(values, work, agent, samples.surveys[agent])
        survey, _ = look_ahead(values, work, agent, shortlisted)
        pair = 0
        for which, target in enumerate(pomdp.targets):
            if shortlisted:
                belief = work.beliefs[which]
                pair = pair * target.reports + _imagine_report(target, belief, survey, mass, stream)
                _adopt(target, belief, agent, samples.states[which][agent], mass, values.negligible)

        moves = reachable(pomdp, agent)
        agent = work.best_options[pair] // values.alpha.shape[2]
        if uniform(stream) < exploration:
            agent = int(np.int64(moves[below(stream, len(moves))]))
        survival = pomdp.discount
        for which, target in enumerate(pomdp.targets):
            belief = work.beliefs[which]
            _predict(target, belief, agent, pomdp.distance[agent], mass)
            survival *= _adopt(target, belief, agent, samples.states[which][agent], mass, values.negligible)
            if target.seen:
                _reveal(belief, stream)
        going = uniform(stream) < survival


@kernel(inline=True)
def _keep_sample(samples: BeliefSet, work: Workspace, agent: int) -> None:
    slot = samples.count[agent] % samples.probability[INNER].shape[1]
    samples.count[agent] += 1
    for which, belief in enumerate(work.beliefs):
        sample = samples.probability[which][agent, slot]
        for place, state in enumerate(samples.states[which][agent]):
            sample[place] = belief.probability[state]


@kernel(inline=True)
def _imagine_report(target: Target, belief: SparseBelief, survey: int, mass: Floats, stream: Stream) -> int:
    """Draw a report, and fill `mass` with the belief times its likelihood."""
    report = sample_report(target.sensor, target.reports, survey, _draw(belief, stream), stream)
    covered, there, elsewhere = report_likelihood(target, survey, report)
    for state in support(belief):
        mass[state] = elsewhere * belief.probability[state]
    for entry, state in enumerate(covered):
        mass[state] = there[entry] * belief.probability[state]
    return report


@kernel(inline=True)
def _predict(target: Target, belief: SparseBelief, agent: int, distance: Integers, mass: Floats) -> None:
    """Fill `mass` with where the target goes from the states on which the agent has not met it."""
    for state in support(belief):
        if not target.first[agent] <= state < target.first[agent + 1]:
            moves = row_for(target.motion, agent, distance, int(np.int64(state)))
            for entry in range(moves.start[state], moves.start[state + 1]):
                mass[moves.destination[entry]] += belief.probability[state] * moves.probability[entry]


@kernel
def _adopt(
    target: Target, belief: SparseBelief, agent: int, covered: Indices, mass: Floats, negligible: float
) -> float:
    """Make the belief of `mass` on the `covered` states off the agent's node. Clear it; return its total."""
    mass[target.first[agent] : target.first[agent + 1]] = 0
    total = 0.0
    for state in covered:
        total += mass[state]
    clear(belief)
    for state in covered:
        if mass[state] > negligible * total:
            include(belief, state, mass[state] / total)
    mass[:] = 0
    return total


@kernel(inline=True)
def _draw(belief: SparseBelief, stream: Stream) -> int:
    left = uniform(stream)
    place = 0
    while place + 1 < belief.size[0] and left >= belief.probability[belief.states[place]]:
        left -= belief.probability[belief.states[place]]
        place += 1
    return int(np.int64(belief.states[place]))


@kernel(inline=True)
def _reveal(belief: SparseBelief, stream: Stream) -> None:
    state = _draw(belief, stream)
    clear(belief)
    include(belief, state, 1.0)


@kernel
def _reveal_node(target: Target, belief: SparseBelief, mass: Floats, stream: Stream) -> None:
    """Fill `mass` with the belief on one node that is drawn from it."""
    drawn = _draw(belief, stream)
    node = 0
    while target.first[node + 1] <= drawn:
        node += 1
    for state in range(target.first[node], target.first[node + 1]):
        mass[state] = belief.probability[state]


def choose_points(pomdp: POMDP, samples: BeliefSet, most: int, jitter: float, decay: float) -> BeliefSet:
    """The means of up to `most` clusters of each node's samples. `Settings` explains the other two."""
    nodes, room, _ = samples.probability[INNER].shape
    outer, inner = (np.zeros((nodes, most, states.shape[1]), np.float32) for states in samples.states)
    points = replace(samples, probability=(outer, inner), count=np.ones(nodes, np.int64))
    hidden = {which: owners(target.first) for which, target in enumerate(pomdp.targets) if not target.seen}
    weights = np.random.default_rng(0).exponential(size=room) ** -jitter
    for agent, count in enumerate(samples.count.clip(1, room)):
        nearness = (1 + pomdp.distance[agent].astype(np.float32)) ** -decay
        features = [
            np.sqrt(samples.probability[which][agent, :count]) * nearness[node[samples.states[which][agent]]]
            for which, node in hidden.items()
        ]
        label = np.zeros(count, np.int64)
        clusters = _cluster(np.hstack(features), weights, most, label, np.full(count, np.inf))
        members = (label == np.arange(clusters)[:, None]).astype(np.float32)
        members /= members.sum(axis=1, keepdims=True)
        points.count[agent] = clusters
        for which in hidden:
            points.probability[which][agent, :clusters] = members @ samples.probability[which][agent, :count]
    return points


@kernel(reorder=True)
def _cluster(features: Singles, weights: Floats, most: int, label: Integers, gap: Floats) -> int:
    """Farthest-point clustering (Gonzalez, 1985): label the samples, and return how many centres there are.

    Each new centre is the sample whose `gap` to the nearest earlier one, times its weight, is the greatest.
    """
    centre = 0
    for number in range(most):
        farthest = 0
        widest = 0.0
        for sample in range(len(features)):
            distance = np.float32(0)
            for place in range(features.shape[1]):
                distance += abs(features[sample, place] - features[centre, place])
            if distance < gap[sample]:
                gap[sample] = distance
                label[sample] = number
            if gap[sample] * weights[sample] > widest:
                farthest = sample
                widest = gap[sample] * weights[sample]
        if gap[farthest] < 1e-6:
            return number + 1
        centre = farthest
    return most
