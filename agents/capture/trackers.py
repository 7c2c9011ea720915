"""A team's belief about each opponent, kept by the forward filter."""

import numpy as np

from agents.capture.evidence import ANYWHERE, NO_ACTION, Evidence, gather, new_evidence
from inference.forward import predict, update
from model.arrays import Floats
from model.capture.seat import Seat
from model.capture.state import HIDDEN, MOVER, State, opponents
from model.compiled import kernel
from model.motion.sparse import CSC, CSR, by_columns, lazy_walk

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
        self._transition = by_columns(self._motion)
        self._spare = np.empty(len(seat.maze))

    def observe(self, observation: State) -> None:
        mover = gather(self._board, self._evidence, self._action, observation)
        _filter(self._transition, self._evidence, mover, observation, self.belief, self._spare)


@kernel
def _filter(
    transition: CSC, evidence: Evidence, mover: int, observation: State, beliefs: Floats, spare: Floats
) -> None:
    for opponent in opponents(observation[MOVER]):
        belief, likelihood, origin = (
            beliefs[opponent // 2],
            evidence.likelihood[opponent // 2],
            evidence.origin[opponent // 2],
        )
        if origin != HIDDEN:
            for cell in range(len(belief)):
                belief[cell] = origin == ANYWHERE or cell == origin
        if opponent == mover:
            predict(transition, belief, spare)
            explained = update(spare, likelihood)
            belief[:] = 0
            for cell in range(len(belief)):
                if spare[cell] > 0:
                    belief[evidence.landing[cell]] += max(spare[cell], _SMALLEST)
        else:
            explained = update(belief, likelihood)
        if explained == 0:  # the motion model rules out what happened: start afresh
            belief[:] = 1
            update(belief, likelihood)
