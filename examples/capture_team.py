"""A capture team in plain Python.

pursuit capture play --red examples/capture_team.py:Raiders --blue baseline --games 10
"""

from collections.abc import Iterable

from numpy.random import Generator

from agents.capture.views import Square, View, World


class Raiders:
    """One agent fetches a few dots at a time; the other meets the likeliest invader."""

    def __init__(self, world: World, rng: Generator, load: str = "4") -> None:
        self.world, self.rng, self.load = world, rng, int(load)
        self.dot = None

    def move(self, view: View) -> str:
        goal = self.raid(view) if view.agent == self.world.agents[0] else self.guard(view)

        def cost(action: str) -> float:
            square = self.world.after(view.position, action)
            return self.world.distance(square, goal) + 20 * self.danger(view, square) + self.rng.random()

        return min(view.legal, key=cost)

    def raid(self, view: View) -> Square:
        if view.carrying[view.agent] >= self.load or not view.food:
            return self.nearest(view.position, self.world.border)
        if self.dot not in view.food:
            self.dot = self.nearest(view.position, view.food)
        elif any(self.danger(view, square) > 0.5 for square in self.world.neighbours(view.position)):
            self.dot = view.food[self.rng.integers(len(view.food))]  # the way is barred: try another
        return self.dot

    def guard(self, view: View) -> Square:
        suspects = [(view.pacman[other], view.belief(other).likeliest()) for other in self.world.opponents]
        invading, square = max(suspects)
        return square if invading else self.nearest(square, self.world.border)

    def danger(self, view: View, square: Square) -> float:
        """The probability of a ghost on this square or next to it."""
        if self.world.is_home(square):
            return 0
        around = [square, *self.world.neighbours(square)]
        ghosts = [view.belief(other) for other in self.world.opponents if not view.scared[other]]
        return sum(belief[near] for belief in ghosts for near in around)

    def nearest(self, square: Square, others: Iterable[Square]) -> Square:
        return min(others, key=lambda other: self.world.distance(square, other), default=square)
