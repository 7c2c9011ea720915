"""Solving a POMDP within a budget: QMDP's vectors first, then belief sampling and backups in turn.

Work is counted in multiply-adds, of which a core does about eight in a nanosecond.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents.planning.point_based.backups import BeliefSet, new_policy_graph, sweep
from agents.planning.point_based.lookahead import Singles, ValueFunction, Workspace, new_workspace
from agents.planning.point_based.pomdp import INNER, POMDP, seen_target
from agents.planning.point_based.sampling import choose_points, sample_beliefs
from model.core.random import new_stream
from model.support.arrays import Floats, Indices, Integers, owners

MAX_ENTRIES = 2**27  # in all the alpha vectors, if there is more than one a node: 512 MiB
_MAX_SAMPLED = 2**24  # probabilities in all the samples
FEWEST_SWEEPS = 10  # with nothing hidden
_MOST_SWEEPS = 400
_PILOT = 200  # rounds that measure the work of a lookahead
_ROW = 16  # the work of reaching a row, besides that of adding its vectors
_STREAMING = 2  # how much slower a sweep is than a lookahead, since it passes through all the memory
_SCALAR = 1.5  # how much slower a sweep is for each vector, with only one


class Stage(NamedTuple):
    """One turn of sampling and backups."""

    share: float  # of the final number of vectors
    improving: int  # sweeps that improve the policy
    evaluating: int  # cheaper sweeps that only evaluate it, after each of those but the first and the last


class Settings(NamedTuple):
    """How closely a problem is solved."""

    stages: tuple[Stage, ...]
    most_vectors: int  # for each node
    samples: int  # beliefs sampled in a stage, for each vector
    exploration: float  # the share of random moves in sampling
    candidates: int  # these three are as in `ValueFunction`
    negligible: float
    information_bonus: float
    jitter: float = 0.5  # with 0 the next point is the farthest sample; with more, chance has a say
    decay: float = 1.5  # the power of the distance by which far states count less in telling samples apart


def new_values(pomdp: POMDP, alpha: Singles, settings: Settings) -> ValueFunction:
    return ValueFunction(pomdp, alpha, settings.candidates, settings.negligible, settings.information_bonus)


def new_belief_set(pomdp: POMDP, room: int) -> BeliefSet:
    """Empty room for this many beliefs a node. They cover as many of the nearest states as fit."""
    nodes = len(pomdp.distance)
    reach = max(_MAX_SAMPLED // (nodes * room), 1) if room else 1

    def nearest(node: Integers) -> Indices:
        if not len(node):  # an absent target's state
            return np.zeros((nodes, 1), np.uint32)
        ranks = (row[node].astype(np.uint16).argsort(kind="stable") for row in pomdp.distance)
        return np.array([rank[:reach].astype(np.uint32) for rank in ranks])

    surveys = nearest(np.arange(nodes))
    outer, inner = (
        surveys if len(t.start) == t.first[-1] == nodes else nearest(owners(t.first)) for t in pomdp.targets
    )
    of_outer, of_inner = (np.zeros((nodes, room, states.shape[1]), np.float32) for states in (outer, inner))
    return BeliefSet(surveys, (outer, inner), (of_outer, of_inner), np.zeros(nodes, np.int64))


def qmdp_work(pomdp: POMDP) -> float:
    """The work of one sweep with nothing hidden."""
    return _SCALAR * _sweep_work(pomdp) + _entries(pomdp) * len(pomdp.moves.destination) / len(pomdp.distance)


def lookahead_work(values: ValueFunction, work: Workspace) -> float:
    """Of all the lookaheads that this workspace has served."""
    return float(work.rows_added[0] * (values.alpha.shape[2] + _ROW))


def solve_qmdp(pomdp: POMDP, settings: Settings, budget: float) -> ValueFunction:
    """One vector a node: the costs with both targets in sight (Littman, Cassandra and Kaelbling, 1995)."""
    outer, inner = (seen_target(target.motion, target.first, target.start) for target in pomdp.targets)
    mdp = replace(pomdp, targets=(outer, inner))
    alpha = np.zeros((len(mdp.distance), len(outer.start) * len(inner.start), 1), np.float32)
    arguments = new_values(mdp, alpha, settings), new_belief_set(mdp, 0), new_policy_graph(mdp, 1)
    work = new_workspace(mdp, 1)
    order = _sweep_order(mdp)
    total = 0.0
    for count in range(int(np.clip(budget / qmdp_work(mdp), FEWEST_SWEEPS, _MOST_SWEEPS))):
        sweep(*arguments, work, order[count % 2], True)
        previous = total
        total = alpha.sum(dtype=float)
        if count >= FEWEST_SWEEPS and total - previous <= 1e-5 * total:  # costs only rise
            break
    return new_values(pomdp, alpha, settings)


def affordable_vectors(values: ValueFunction, settings: Settings, budget: float) -> int:
    """How many vectors a node `solve` can make within the budget."""
    pomdp = values.pomdp
    nodes = len(pomdp.distance)
    outer, inner = pomdp.targets
    most = min(settings.most_vectors, 4 * nodes, MAX_ENTRIES // _entries(pomdp))
    if inner.seen or most < 2:
        return 1
    samples = new_belief_set(pomdp, settings.samples * most)
    work = new_workspace(pomdp, values.alpha.shape[2])
    sample_beliefs(values, samples, work, _no_mass(pomdp), _PILOT, settings.exploration, new_stream(-1))
    rows = work.rows_added[0] / _PILOT
    cases = len(outer.start) if outer.seen else 1

    def work_of(final: int) -> float:
        total = 0.0
        for share, improving, evaluating in settings.stages:
            vectors = _round_up(share * final)
            lookaheads = nodes * vectors * (settings.samples + improving * cases)
            total += lookaheads * rows * (vectors + _ROW)
            total += (improving + (improving - 2) * evaluating) * (vectors + _ROW / 2) * _sweep_work(pomdp)
        return total

    return max((final for final in range(4, most + 1, 4) if work_of(final) <= budget), default=1)


def solve(values: ValueFunction, settings: Settings, vectors: int) -> ValueFunction:
    """Improve on `values`, ending with this many vectors a node. It repeats exactly."""
    pomdp = values.pomdp
    nodes = len(pomdp.distance)
    order = _sweep_order(pomdp)
    stream = new_stream(-1)
    samples = new_belief_set(pomdp, 2 * settings.samples * vectors)
    work = new_workspace(pomdp, values.alpha.shape[2])
    for share, improving, evaluating in settings.stages:
        count = min(_round_up(share * vectors), vectors)
        samples.count[:] = 0
        rounds = nodes * count * settings.samples
        sample_beliefs(values, samples, work, _no_mass(pomdp), rounds, settings.exploration, stream)
        points = choose_points(pomdp, samples, count, settings.jitter, settings.decay)
        if count != values.alpha.shape[2]:
            copies = np.arange(count) % values.alpha.shape[2]
            values = replace(values, alpha=values.alpha.take(copies, axis=2))
        work = new_workspace(pomdp, count)
        policy = new_policy_graph(pomdp, count)
        # The first sweep's choices are of vectors made for other points, so they are not worth evaluating.
        for turn, improve in enumerate([True, *([True] + [False] * evaluating) * (improving - 2), True]):
            sweep(values, points, policy, work, order[turn % 2], improve)
    return values


def _no_mass(pomdp: POMDP) -> Floats:
    return np.zeros(max(len(target.start) for target in pomdp.targets))


def _round_up(vectors: float) -> int:
    """To a whole number of vector registers."""
    return 4 * int(np.ceil(vectors / 4))


def _entries(pomdp: POMDP) -> int:
    outer, inner = pomdp.targets
    return len(pomdp.distance) * len(outer.start) * len(inner.start)


def _sweep_work(pomdp: POMDP) -> float:
    """Of one vector a node, apart from choosing what it does."""
    ways = sum(len(target.motion.destination) / len(target.start) for target in pomdp.targets)
    return _STREAMING * _entries(pomdp) * (ways + 2 * pomdp.targets[INNER].reports)


def _sweep_order(pomdp: POMDP) -> Integers:
    """Across the graph and back, so that one sweep carries news the length of a corridor."""
    order = pomdp.distance[pomdp.distance[0].argmax()].argsort(kind="stable")
    return np.array([order, order[::-1]])


def fewest_vectors(pomdp: POMDP) -> int:
    return int(np.clip(MAX_ENTRIES // _entries(pomdp), 1, 16))
