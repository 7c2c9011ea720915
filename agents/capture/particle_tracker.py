"""The same model as the exact tracker's, through the particle filter."""

from agents.capture.evidence import ANYWHERE, Evidence, gather
from agents.capture.trackers import Tracker
from inference.particles import Particles, collapse, histogram, move, new_particles, observe, scatter
from model.arrays import Floats
from model.capture.seat import PARTICLES, Seat
from model.capture.state import HIDDEN, MOVER, State, opponents
from model.compiled import kernel
from model.motion.sparse import CSR
from model.random import Stream


class ParticleTracker(Tracker):
    def __init__(self, seat: Seat, count: int, motion: CSR | None = None) -> None:
        super().__init__(seat, motion)
        self._clouds = (new_particles(count), new_particles(count))
        self._stream = seat.stream(PARTICLES)

    def observe(self, observation: State) -> None:
        mover = gather(self._board, self._evidence, self._action, observation)
        _filter(self._motion, self._evidence, mover, observation, self._clouds, self.belief, self._stream)


@kernel
def _filter(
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
        cloud, likelihood, origin = clouds[row], evidence.likelihood[row], evidence.origin[row]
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
