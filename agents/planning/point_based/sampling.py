"""Belief sampling: imagined episodes under the present policy, and a few belief points to stand for them."""

from dataclasses import replace

import numpy as np

from agents.planning.point_based.backups import BeliefSet
from agents.planning.point_based.lookahead import (
    SHORTLIST,
    Singles,
    ValueFunction,
    Workspace,
    clear,
    draw_up_shortlist,
    include,
    look_ahead,
)
from agents.planning.point_based.pomdp import INNER, POMDP, Target
from model.arrays import Floats, Indices, Integers, owners
from model.compiled import kernel
from model.motion.transitions import row_at
from model.random import Stream, below, uniform
from model.sensors import likelihood_at, sample_report


@kernel
def sample_beliefs(
    values: ValueFunction,
    samples: BeliefSet,
    work: Workspace,
    scratch: Floats,
    rounds: int,
    exploration: float,
    stream: Stream,
) -> None:
    """Add the beliefs of this many rounds to `samples`, in place of the oldest. `scratch` is a row of zeros.

    The share `exploration` of moves is random: one with no good vector behind it would never be tried.
    """
    pomdp, agent, origin, going = values.pomdp, 0, 0, False
    nodes = len(pomdp.distance)
    for _ in range(rounds):
        if not going:  # episodes start where samples are scarce
            origin, other = (origin + 1) % nodes, below(stream, nodes)
            agent = origin if samples.count[origin] <= samples.count[other] else other
            for which in range(2):
                _start(
                    pomdp.targets[which], work, which, agent, samples.states[which][agent], scratch, stream
                )
        slot = samples.count[agent] % samples.probability[INNER].shape[1]
        samples.count[agent] += 1
        for which in range(2):
            for place, state in enumerate(samples.states[which][agent]):
                samples.probability[which][agent, slot, place] = work.belief[which, state]

        draw_up_shortlist(values, work, agent, samples.surveys[agent])
        survey, pair = look_ahead(values, work, agent, work.size[SHORTLIST])[0], 0
        for which in range(2):
            target = pomdp.targets[which]
            report = sample_report(target.sensor, target.reports, survey, _draw(work, which, stream), stream)
            covered, there, elsewhere = likelihood_at(target.sensor, survey * target.reports + report)
            for state in work.support[which, : work.size[which]]:
                scratch[state] = elsewhere * work.belief[which, state]
            for entry, state in enumerate(covered):
                scratch[state] = there[entry] * work.belief[which, state]
            _adopt(target, work, which, agent, samples.states[which][agent], scratch, values.negligible)
            pair = pair * target.reports + report

        first, last = pomdp.moves.start[agent], pomdp.moves.start[agent + 1]
        agent = work.options[0, pair] // values.alpha.shape[2]
        if uniform(stream) < exploration:
            agent = int(np.int64(pomdp.moves.destination[first + below(stream, last - first)]))
        survival = pomdp.discount
        for which in range(2):
            target = pomdp.targets[which]
            for state in work.support[which, : work.size[which]]:
                if not target.first[agent] <= state < target.first[agent + 1]:
                    moves = row_at(target.motion, agent, pomdp.distance[agent], int(np.int64(state)))
                    for entry in range(moves.start[state], moves.start[state + 1]):
                        scratch[moves.destination[entry]] += (
                            work.belief[which, state] * moves.probability[entry]
                        )
            survival *= _adopt(
                target, work, which, agent, samples.states[which][agent], scratch, values.negligible
            )
            if target.seen:
                _reveal(work, which, stream)
        going = uniform(stream) < survival


@kernel(inline=True)
def _start(
    target: Target, work: Workspace, which: int, agent: int, states: Indices, scratch: Floats, stream: Stream
) -> None:
    for state in states:
        scratch[state] = target.start[state]
    _adopt(target, work, which, agent, states, scratch, 0.0)
    if target.start_known:
        _reveal(work, which, stream)


@kernel(inline=True)
def _adopt(
    target: Target,
    work: Workspace,
    which: int,
    agent: int,
    states: Indices,
    scratch: Floats,
    negligible: float,
) -> float:
    return _gather(work, which, target.first[agent], target.first[agent + 1], states, scratch, negligible)


@kernel
def _gather(
    work: Workspace, which: int, first: int, last: int, states: Indices, scratch: Floats, negligible: float
) -> float:
    """Move `scratch` into the belief, but for the states from `first` to `last`, and return its total."""
    scratch[first:last] = 0
    total = 0.0
    for state in states:
        total += scratch[state]
    clear(work, which)
    for state in states:
        if scratch[state] > negligible * total:
            include(work, which, state, scratch[state] / total)
    scratch[:] = 0
    return total


@kernel(inline=True)
def _draw(work: Workspace, which: int, stream: Stream) -> int:
    left, place = uniform(stream), 0
    while place + 1 < work.size[which] and left >= work.belief[which, work.support[which, place]]:
        left, place = left - work.belief[which, work.support[which, place]], place + 1
    return int(np.int64(work.support[which, place]))


@kernel(inline=True)
def _reveal(work: Workspace, which: int, stream: Stream) -> None:
    state = _draw(work, which, stream)
    clear(work, which)
    include(work, which, state, 1.0)


def choose_points(pomdp: POMDP, samples: BeliefSet, most: int, luck: float, fading: float) -> BeliefSet:
    """The means of clusters of each node's samples. Differences on nearer states count for more."""
    nodes, room, _ = samples.probability[INNER].shape
    outer, inner = (np.zeros((nodes, most, states.shape[1]), np.float32) for states in samples.states)
    points = replace(samples, probability=(outer, inner), count=np.ones(nodes, np.int64))
    hidden = {which: owners(target.first) for which, target in enumerate(pomdp.targets) if not target.seen}
    lucks = np.random.default_rng(0).exponential(size=room) ** -luck
    for agent, count in enumerate(samples.count.clip(1, room)):
        nearness = (1 + pomdp.distance[agent].astype(np.float32)) ** -fading
        features = [
            np.sqrt(samples.probability[which][agent, :count]) * nearness[node[samples.states[which][agent]]]
            for which, node in hidden.items()
        ]
        label = np.zeros(count, np.int64)
        points.count[agent] = clusters = _cluster(np.hstack(features), lucks, most, label, np.zeros(count))
        members = (label == np.arange(clusters)[:, None]).astype(np.float32)
        members /= members.sum(axis=1, keepdims=True)
        for which in hidden:
            points.probability[which][agent, :clusters] = members @ samples.probability[which][agent, :count]
    return points


@kernel(reorder=True)
def _cluster(features: Singles, luck: Floats, most: int, label: Integers, gap: Floats) -> int:
    """Label the samples by their nearest centres, and return how many centres there are.

    Each new centre is the sample whose gap to all earlier ones, times its `luck`, is the greatest.
    """
    centre = 0
    for number in range(most):
        farthest, widest = 0, 0.0
        for sample in range(len(features)):
            distance = np.float32(0)
            for place in range(features.shape[1]):
                distance += abs(features[sample, place] - features[centre, place])
            if number == 0 or distance < gap[sample]:
                gap[sample], label[sample] = distance, number
            if gap[sample] * luck[sample] > widest:
                farthest, widest = sample, gap[sample] * luck[sample]
        if gap[farthest] < 1e-6 or widest == 0:
            return number + 1
        centre = farthest
    return most
