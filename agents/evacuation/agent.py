"""What the simulator asks of an agent, and the agents that do not search."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from model.evacuation.paths import route_to_nearest
from model.evacuation.scenario import plain
from model.evacuation.state import observe
from model.evacuation.world import Action, Simulation

_NO_OP = ("n", "no-op", "noop", "wait")
_QUIT = ("q", "quit", "exit")


class Agent(ABC):
    expansions = 0
    idle = False  # its last action achieves nothing, and neither will its next unless another agent acts

    @abstractmethod
    def act(self, world: Simulation) -> Action:
        """The action of the vehicle whose turn it is. It must leave the world as it is."""


class Greedy(Agent):
    """Heads for the nearest people or, when it carries any, for the nearest shelter."""

    def __init__(self) -> None:
        self._ahead: list[int] = []  # its route, last vertex first
        self._chosen_for: tuple[int, ...] = ()

    def act(self, world: Simulation) -> Action:
        situation = (world.load > 0, len(world.blocked), int(world.waiting.sum()))
        if self._ahead and self._ahead[-1] == world.vertex:
            self._ahead.pop()
        if not self._ahead or situation != self._chosen_for:
            goals = world.network.shelter if world.load else world.occupied()
            self._ahead = route_to_nearest(world.network, world.vertex, goals)[::-1]
            self._chosen_for = situation
        self.idle = not (self._ahead and world.can_reach(self._ahead[-1]))
        return Action(self._ahead[-1] if self._ahead else None)


class Vandal(Agent):
    """Waits, blocks the cheapest road at its vertex, travels the cheapest that is left, and starts again."""

    def __init__(self, wait: int = 1) -> None:
        self._wait = wait
        self._turns = 0

    def act(self, world: Simulation) -> Action:
        phase = self._turns % (self._wait + 2) - self._wait
        self._turns += 1
        roads = ((world.network.length[edge], far) for far, edge in world.roads_from(world.vertex).items())
        length, cheapest = min(roads, default=(np.inf, 0))
        self.idle = length == np.inf
        return Action() if self.idle or phase < 0 else Action(cheapest, blocks=phase == 0)


class Human(Agent):
    """A person at the keyboard. It talks on standard error, which leaves standard output to the result."""

    def __init__(self, read_line: Callable[[], str] | None = None) -> None:
        self._read_line = read_line or sys.stdin.readline

    def act(self, world: Simulation) -> Action:
        if self.idle:
            return Action()
        state = observe(world)
        answers = dict.fromkeys([*_NO_OP, str(state.vertex)], Action())
        answers |= {str(vertex): Action(world.position(vertex)) for vertex in state.moves}
        choices = [f"{vertex} (takes {plain(time)})" for vertex, time in state.moves.items()]
        prompt = f"vehicle {state.turn + 1}, your move: {', '.join([*choices, 'n (no-op)', 'q (quit)'])}> "
        print(state, file=sys.stderr)
        while True:
            print(prompt, end="", file=sys.stderr, flush=True)
            line = self._read_line()
            answer = line.strip().lower().removeprefix("traverse").strip()
            if not line or answer in _QUIT:
                print(f"\nvehicle {state.turn + 1} only waits from now on", file=sys.stderr)
                self.idle = True
                return Action()
            if answer in answers:
                return answers[answer]
            print(f"{line.strip()!r} is not a legal move", file=sys.stderr)
