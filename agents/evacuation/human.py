"""A person at the keyboard."""

import sys
from collections.abc import Callable

from agents.evacuation.agent import Agent
from model.evacuation.scenario import plain
from model.evacuation.state import observe
from model.evacuation.world import Action, Simulation

_NO_OP = ("n", "no-op", "noop", "wait")
_QUIT = ("q", "quit", "exit")


class Human(Agent):
    """Talks on standard error, which leaves standard output to the result."""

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
