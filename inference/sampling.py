"""The particle filter over a whole log."""

import numpy as np

from inference.banks import Bank
from inference.chains import Chain
from inference.evidence import Evidence, absorb
from inference.particles import Particles, histogram, move, new_particles, observe, scatter
from model.arrays import Flags, Floats
from model.compiled import kernel
from model.motion import CSR
from model.random import Stream, new_stream


def forward_particles(chain: Chain, count: int, seed: int, *, history: bool) -> tuple[Floats, Floats, Flags]:
    """What `filtering.forward` returns, estimated, and the steps at which every particle died."""
    particles, stream = new_particles(count), new_stream(seed)
    beliefs = chain.new_history() if history else np.empty((1, chain.nodes))
    log_evidence, restarted = np.empty(chain.steps), np.empty(chain.steps, bool)
    scatter(particles, chain.prior, stream)
    log_evidence[0], restarted[0] = _weigh_step(chain.evidence, 0, particles, stream, beliefs[0])
    for bank in chain.banks(by_rows=True):
        _forward(bank, chain.evidence, particles, stream, beliefs, log_evidence, restarted)
    return beliefs, log_evidence, restarted


@kernel
def _forward(
    bank: Bank,
    evidence: Evidence,
    particles: Particles,
    stream: Stream,
    beliefs: Floats,
    log_evidence: Floats,
    restarted: Flags,
) -> None:
    for index in range(len(bank.which)):
        step = bank.first + index
        for particle in range(len(particles.node)):
            if particles.node[particle] == evidence.empty[step]:
                particles.weight[particle] = 0.0
        move(particles, CSR(bank.start[bank.which[index]], bank.other, bank.probability), stream)
        log_evidence[step], restarted[step] = _weigh_step(
            evidence, step, particles, stream, beliefs[step % len(beliefs)]
        )


@kernel
def _weigh_step(
    evidence: Evidence, step: int, particles: Particles, stream: Stream, belief: Floats
) -> tuple[float, bool]:
    """Weigh by all the step's evidence at once, so that particles that must start again honour all of it."""
    belief[:] = 1.0
    log_scale = absorb(evidence, step, belief)
    total = observe(particles, belief, stream)
    histogram(particles, belief)
    # Starting again means a uniform belief, under which the scaled likelihood has the mean 1 / nodes.
    return log_scale + np.log(total if total > 0 else 1 / len(belief)), total == 0
