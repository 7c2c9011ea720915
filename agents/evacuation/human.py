"""A person at the keyboard."""

import sys

from agents.evacuation.agent import Agent
from model.errors import InputError
from model.evacuation.scenario import plain
from model.evacuation.state import observe
from model.evacuation.world import Action, World

_NO_OP = ("n", "no-op", "noop")


class Human(Agent):
    """Talks on standard error, which leaves standard output to the result."""

    def act(self, world: World) -> Action:
        state = observe(world)
        vertices = {str(vertex): world.position(vertex) for vertex in state.moves}
        choices = [f"{vertex} (takes {plain(time)})" for vertex, time in state.moves.items()]
        prompt = f"vehicle {state.turn + 1}, your move: {', '.join([*choices, 'n (no-op)'])}> "
        print(state, file=sys.stderr)
        while True:
            print(prompt, end="", file=sys.stderr, flush=True)
            line = sys.stdin.readline()
            if not line:
                print(file=sys.stderr)
                raise InputError(f"the input ended on the turn of vehicle {state.turn + 1}; expected a move")
            answer = line.strip().lower().removeprefix("traverse").strip()
            if answer in vertices or answer in _NO_OP:
                return Action(vertices.get(answer))
            print(f"{line.strip()!r} is not a legal move", file=sys.stderr)
