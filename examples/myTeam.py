"""A capture team as the Berkeley contest wants it. It plays in that engine, and here.

pursuit capture play --red examples/myTeam.py+load=2 --blue baseline --games 10
"""

import random

from capture import GameState
from captureAgents import CaptureAgent

Square = tuple[int, int]


def createTeam(firstIndex: int, secondIndex: int, isRed: bool, load: str = "4") -> list[CaptureAgent]:
    return [Forager(firstIndex, int(load)), Forager(secondIndex, int(load))]


class Forager(CaptureAgent):
    """Fetches `load` dots at a time, and keeps away from the ghosts that it sees."""

    def __init__(self, index: int, load: int) -> None:
        super().__init__(index)
        self.load = load

    def chooseAction(self, gameState: GameState) -> str:
        start = gameState.getInitialAgentPosition(self.index)
        full = gameState.getAgentState(self.index).numCarrying >= self.load
        dots = self.getFood(gameState).asList()
        goals = [start] if full or not dots else dots
        ghosts = self.ghostsInSight(gameState)

        def cost(action: str) -> float:
            square = gameState.generateSuccessor(self.index, action).getAgentPosition(self.index)
            danger = sum(self.getMazeDistance(square, ghost) <= 1 for ghost in ghosts)
            return min(self.getMazeDistance(square, goal) for goal in goals) + 20 * danger + random.random()

        return min(gameState.getLegalActions(self.index), key=cost)

    def ghostsInSight(self, gameState: GameState) -> list[Square]:
        opponents = [gameState.getAgentState(index) for index in self.getOpponents(gameState)]
        return [
            opponent.getPosition()
            for opponent in opponents
            if opponent.getPosition() and not opponent.isPacman and not opponent.scaredTimer
        ]
