"""The policy that follows an exact solution. It needs both animals in sight."""

from agents.chase.beliefs import Beliefs
from agents.chase.referee import Match, begin, move_in_sight, write_result
from agents.chase.solver import Solution, best_move
from model.arrays import Integers
from model.chase.game import AGENT, NOWHERE, ONGOING, PREDATOR, PREY, Arena
from model.compiled import kernel
from model.random import Stream


@kernel
def choose_survey(solution: Solution, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    return NOWHERE


@kernel
def choose_move(solution: Solution, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    prey, predator = beliefs.seen_state[PREY], beliefs.seen_state[PREDATOR]
    return best_move(arena, solution, beliefs.seen[AGENT], prey, predator)


@kernel
def play_games(solution: Solution, match: Match, first: int, results: Integers) -> None:
    for index in range(len(results)):
        begin(match, first + index)
        outcome = ONGOING
        while outcome == ONGOING:
            outcome = move_in_sight(match, choose_move(solution, match.arena, match.beliefs, match.dice))
        write_result(match, outcome, results[index])
