"""A team's belief about each opponent, kept by the forward filter or by a particle filter."""

import numpy as np

from agents.capture.evidence import ANYWHERE, NO_ACTION, Evidence, gather, new_evidence
from inference.recursions.forward import predict, update_densely
from inference.recursions.particles import (
    Particles,
    collapse,
    histogram,
    move,
    new_particles,
    observe,
    scatter,
)
from inference.recursions.semirings import SUM, normalise
from model.capture.seat import PARTICLES, Seat
from model.capture.state import HIDDEN, MOVER, State, opponents
from model.compiled import kernel
from model.core.matrices import CSC, CSR, transpose
from model.core.prey_and_predator import lazy_walk
from model.core.random import Stream
from model.support.arrays import Floats

# An opponent that keeps defying the motion model would otherwise underflow to "impossible".
_SMALLEST = 1e-200


class Tracker:
    """`belief[o // 2, cell]` is the probability that opponent `o` is on that cell.

    Give it every observation of both teammates, in order, and after each the action taken.
    """

    def __init__(self, seat: Seat, motion: CSR | None = None) -> None:
        """`motion` models an opponent's move. By default, every legal action is equally likely."""
        self.belief = np.zeros((2, len(seat.maze)))
        self.belief[(0, 1), seat.maze.starts[1 - seat.side :: 2]] = 1
        self._board = seat.board
        self._motion = motion or lazy_walk(seat.maze.graph)
        self._evidence = new_evidence(seat.maze.initial_state(moves=seat.moves))
        self._action = NO_ACTION

    def observe(self, observation: State) -> None:
        raise NotImplementedError

    def acted(self, action: int) -> None:
        self._action = action


class NoTracker(Tracker):
    """For a team that reads no belief."""

    def __init__(self) -> None:
        pass

    def observe(self, observation: State) -> None:
        pass


class ExactTracker(Tracker):
    def __init__(self, seat: Seat, motion: CSR | None = None) -> None:
        super().__init__(seat, motion)
        self._transition = transpose(self._motion)
        self._spare = np.empty(len(seat.maze))

    def observe(self, observation: State) -> None:
        mover = gather(self._board, self._evidence, self._action, observation)
        _filter_exactly(self._transition, self._evidence, mover, observation, self.belief, self._spare)


@kernel
def _filter_exactly(
    transition: CSC, evidence: Evidence, mover: int, observation: State, beliefs: Floats, spare: Floats
) -> None:
    for opponent in opponents(observation[MOVER]):
        belief = beliefs[opponent // 2]
        likelihood = evidence.likelihood[opponent // 2]
        origin = evidence.origin[opponent // 2]
        if origin != HIDDEN:
            for cell in range(len(belief)):
                belief[cell] = origin == ANYWHERE or cell == origin
        if opponent == mover:
            predict(SUM, 0, transition, belief, spare)
            explained = _update(spare, likelihood)
            belief[:] = 0
            for cell in range(len(belief)):
                if spare[cell] > 0:
                    belief[evidence.landing[cell]] += max(spare[cell], _SMALLEST)
        else:
            explained = _update(belief, likelihood)
        if explained == 0:  # the motion model rules out what happened: start afresh
            belief[:] = 1
            _update(belief, likelihood)


class ParticleTracker(Tracker):
    def __init__(self, seat: Seat, count: int, motion: CSR | None = None) -> None:
        super().__init__(seat, motion)
        self._clouds = (new_particles(count), new_particles(count))
        self._stream = seat.stream(PARTICLES)

    def observe(self, observation: State) -> None:
        mover = gather(self._board, self._evidence, self._action, observation)
        _filter_particles(
            self._motion, self._evidence, mover, observation, self._clouds, self.belief, self._stream
        )


@kernel
def _filter_particles(
    motion: CSR,
    evidence: Evidence,
    mover: int,
    observation: State,
    clouds: tuple[Particles, Particles],
    beliefs: Floats,
    stream: Stream,
) -> None:
    for opponent in opponents(observation[MOVER]):
        row = opponent // 2
        cloud = clouds[row]
        likelihood = evidence.likelihood[row]
        origin = evidence.origin[row]
        if origin == ANYWHERE:
            scatter(cloud, likelihood, stream)
        elif origin != HIDDEN:
            collapse(cloud, origin)
        if opponent == mover:
            move(cloud, motion, stream)
        observe(cloud, likelihood, stream)
        if opponent == mover:
            for particle in range(len(cloud.node)):
                cloud.node[particle] = evidence.landing[cloud.node[particle]]
        histogram(cloud, beliefs[row])


@kernel
def _update(belief: Floats, likelihood: Floats) -> float:
    """Return Z, the chance of the evidence."""
    update_densely(SUM, belief, likelihood)
    return normalise(belief)
