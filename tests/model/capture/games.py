"""Small, crowded games that reach the rules' corners quickly."""

import random

from hypothesis import strategies as st

from model.capture import RULES
from model.capture.layouts import parse_layout
from model.capture.maze import WALL
from model.capture.referee import Referee
from model.capture.state import POSITION


def scattered_maze(rng, width, height):
    """Not symmetric, perhaps not connected, and with starts anywhere on their side."""
    inner = [(x, y) for x in range(1, width - 1) for y in range(1, height - 1)]
    symbols = {square: rng.choice("%%" + " " * 7 + "." * 6 + "o") for square in inner}
    symbols.update(zip(rng.sample([s for s in inner if 2 * s[0] < width], 2), "13", strict=True))
    symbols.update(zip(rng.sample([s for s in inner if 2 * s[0] >= width], 2), "24", strict=True))
    return parse_layout(
        "\n".join("".join(symbols.get((x, y), "%") for x in range(width)) for y in range(height))
    )


class Roamers:
    """Agents that hunt each other, head for some cell or stand still, for a while each."""

    def __init__(self, maze, rng):
        self.maze, self.rng, self.aims = maze, rng, [None] * 4

    def action(self, state, agent):
        maze, rng = self.maze, self.rng
        if self.aims[agent] is None or rng.random() < 0.08:
            self.aims[agent] = rng.choice([-1 - rng.randrange(4), rng.randrange(len(maze))])
        aim = self.aims[agent]
        distance = maze.graph.distances[aim if aim >= 0 else state[POSITION - 1 - aim]]
        steps = maze.next_cell[state[POSITION + agent]].tolist()
        return min(
            (a for a in range(5) if steps[a] != WALL), key=lambda a: distance[steps[a]] + 1.3 * rng.random()
        )


def roam(maze, rules, seed, moves=400):
    """Yield the referee before each move, with the action that is about to be played."""
    referee, roamers = Referee(maze, rules, moves, seed), Roamers(maze, random.Random(seed))
    while not referee.over:
        action = roamers.action(referee.state, referee.mover)
        yield referee, action
        referee.play(action)


@st.composite
def games(draw):
    """A maze, a rule set and a seed."""
    seed = draw(st.integers(0, 2**32))
    maze = scattered_maze(random.Random(seed), draw(st.integers(4, 18)), draw(st.integers(4, 8)))
    return maze, draw(st.sampled_from(RULES)), seed
