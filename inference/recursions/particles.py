"""The particle filter (Gordon, Salmond and Smith, 1993): a belief as weighted guesses of where the target is.

    move       each particle draws its next node from its row of T
    weigh      w'(p) = w(p) L(node of p) / Z,   where Z estimates P(this evidence | all earlier evidence)
    resample   once the effective sample size 1 / Σ w² falls below half the particles

`observe` is the whole update: it weighs, resamples when needed, and recovers when every particle dies.
"""

from typing import NamedTuple

import numpy as np

from inference.recursions.drawing import NO_TRAIL, draw_moves
from inference.recursions.forward import update_by_entry, update_by_evidence
from inference.recursions.hmm import HMM, Block, matrix_at
from inference.recursions.semirings import SUM, normalise
from inference.recursions.totals import Totals, record
from model.compiled import kernel
from model.core.matrices import CSR, draw_move
from model.core.random import Stream, uniform
from model.errors import check_count
from model.support.arrays import Flags, Floats, Indices, Integers

MAX_PARTICLES = 50_000_000


class Particles(NamedTuple):
    node: Indices  # (particles,)
    weight: Floats  # (particles,) sums to 1
    spare: Indices  # (particles,) working space


def new_particles(count: int) -> Particles:
    """Particles of equal weight, all on node 0 until `scatter` or `collapse` places them."""
    count = check_count("the number of particles", count, 1, MAX_PARTICLES)
    return Particles(np.zeros(count, np.uint32), np.full(count, 1 / count), np.zeros(count, np.uint32))


@kernel
def scatter(particles: Particles, belief: Floats, stream: Stream) -> float:
    """Place the particles in proportion to `belief`, and return its sum. If that is 0, none moves."""
    total = _draw_systematically(belief, particles.node, stream)
    if total > 0:
        particles.weight[:] = 1 / len(particles.weight)
    return total


@kernel
def collapse(particles: Particles, node: int) -> None:
    """The target is known to be on `node`."""
    particles.node[:] = node
    particles.weight[:] = 1 / len(particles.weight)


@kernel
def move(particles: Particles, moves: CSR, stream: Stream) -> None:
    for particle in range(len(particles.node)):
        particles.node[particle] = draw_move(moves, particles.node[particle], stream)


@kernel
def weigh(particles: Particles, likelihood: Floats) -> float:
    """Return Z. If it is 0, every particle would die, and the weights are left as they were."""
    total = 0.0
    for particle in range(len(particles.node)):
        total += particles.weight[particle] * likelihood[particles.node[particle]]
    if total > 0:
        for particle in range(len(particles.node)):
            particles.weight[particle] *= likelihood[particles.node[particle]]
        normalise(particles.weight)
    return total


@kernel(reorder=True)
def effective_size(particles: Particles) -> float:
    squares = 0.0
    for particle in range(len(particles.weight)):
        squares += particles.weight[particle] ** 2
    return 1 / squares


@kernel
def resample(particles: Particles, stream: Stream) -> None:
    """Replace the particles by equally weighted copies, drawn systematically."""
    node, weight, chosen = particles
    _draw_systematically(weight, chosen, stream)
    for particle in range(len(node)):
        chosen[particle] = node[chosen[particle]]
    for particle in range(len(node)):
        node[particle] = chosen[particle]
    weight[:] = 1 / len(weight)


@kernel
def observe(particles: Particles, likelihood: Floats, stream: Stream) -> float:
    """Take in evidence, and return Z.

    Z = 0 means that every particle died. They have then started again from a uniform belief and this
    evidence, unless no node at all fits it: that leaves them as they were.
    """
    total = weigh(particles, likelihood)
    if total == 0:
        scatter(particles, likelihood, stream)
    elif effective_size(particles) < len(particles.node) / 2:
        resample(particles, stream)
    return total


@kernel
def histogram(particles: Particles, belief: Floats) -> None:
    """Fill `belief` with each node's share of the weight."""
    belief[:] = 0.0
    for particle in range(len(particles.node)):
        belief[particles.node[particle]] += particles.weight[particle]
    normalise(belief)


@kernel
def _draw_systematically(weight: Floats, chosen: Indices, stream: Stream) -> float:
    """Evenly spaced draws with one random offset (Kitagawa, 1996): each count is within 1 of its mean."""
    total = 0.0
    last = 0
    for index in range(len(weight)):
        total += weight[index]
        last = index if weight[index] > 0 else last
    if total > 0:
        offset = uniform(stream)
        index = 0
        reached = weight[0]
        for draw in range(len(chosen)):
            point = (draw + offset) / len(chosen) * total
            # Stopping at `last` keeps rounding from choosing an index of weight 0.
            while reached <= point and index < last:
                index += 1
                reached += weight[index]
            chosen[draw] = index
    return total


def forward_particles(hmm: HMM, count: int, stream: Stream, history: Totals) -> tuple[Floats, Flags]:
    """Estimate the beliefs, in a `history` with a row for each step or only for the last.

    Return each step's log Z, and whether every particle died in it.
    """
    particles = new_particles(count)
    log_evidence = np.empty(hmm.steps)
    restarted = np.empty(hmm.steps, bool)
    scatter(particles, hmm.prior, stream)
    likelihood = np.empty(len(hmm.prior))
    for block in hmm.blocks(SUM, by_rows=True):
        _forward(block, particles, stream, likelihood, NO_TRAIL, history, log_evidence, restarted)
    return log_evidence, restarted


@kernel
def _forward(
    block: Block,
    particles: Particles,
    stream: Stream,
    likelihood: Floats,
    trail: Integers,
    history: Totals,
    log_evidence: Floats,
    restarted: Flags,
) -> None:
    for index in range(len(block.matrix)):
        step = block.first + index
        likelihood[:] = 1.0
        update_by_entry(SUM, block.updates, index, likelihood)
        for particle in range(len(particles.node)):
            particles.weight[particle] *= likelihood[particles.node[particle]]
        if step > 0:
            matrix = CSR(*matrix_at(block, index))
            draw_moves(
                matrix, block.schedule, block.patches, step, stream, particles.node, particles.weight, trail
            )
        # All the step's evidence counts at once, so that particles that must start again honour all of it.
        likelihood[:] = 1.0
        log_peak = update_by_evidence(SUM, block.updates, index, likelihood)
        log_peak += np.log(normalise(likelihood))
        total = observe(particles, likelihood, stream)
        # Starting again means a uniform belief, under which the scaled likelihood has the mean 1 / states.
        log_evidence[step] = log_peak + np.log(total or 1 / len(likelihood))
        restarted[step] = total == 0
        histogram(particles, likelihood)
        record(SUM, likelihood, history, history.rows[step % len(history.rows)])
