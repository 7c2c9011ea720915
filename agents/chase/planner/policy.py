"""The planner in play: each round, the survey and the move of the lowest expected cost.

A solution of the whole chase is followed as it stands. One that only evades the predator gives the *risk* of
each move, and the cost is then delay × (risk + impatience), where the *delay*, from 0 to 1, grows with the
expected distance from that move to the prey.
"""

from dataclasses import dataclass

from agents.chase.beliefs import Beliefs
from agents.chase.referee import Match, game_loop, write_result
from agents.planning.point_based.lookahead import (
    SHORTLIST,
    ValueFunction,
    Workspace,
    clear,
    draw_up_shortlist,
    include,
    information,
    look_ahead,
)
from agents.planning.point_based.pomdp import OUTER
from model.arrays import Floats, Indices, Integers
from model.chase.game import AGENT, NOWHERE, PREY, Arena
from model.compiled import kernel
from model.compiled.records import Record
from model.random import Stream

ABSENT = -1  # in place of the prey, in a solution that only evades


@dataclass(frozen=True, eq=False)
class Planner(Record):
    values: ValueFunction
    work: Workspace
    animals: tuple[int, int]  # the outer and the inner target
    nodes: Indices  # all of them
    delay: Floats  # by distance
    impatience: float  # the cost of a long game, as a risk


@kernel
def choose_survey(planner: Planner, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    values, work, agent = planner.values, planner.work, beliefs.seen[AGENT]
    _take_in(planner, arena, beliefs)
    draw_up_shortlist(values, work, agent, planner.nodes)
    survey, worth = NOWHERE, 0.0
    if work.information[0, 0]:
        survey, worth = look_ahead(values, work, agent, work.size[SHORTLIST])
    if planner.animals[OUTER] == ABSENT and arena.hidden[PREY] and worth < values.curiosity:
        most = max(worth / values.curiosity, 0.0)  # a survey for the prey has only curiosity to recommend it
        for node in range(len(planner.nodes)):
            told = information(arena.likelihoods[PREY], arena.reports, beliefs.state[PREY], node)
            if told > most:
                survey, most = node, told
    return survey


@kernel
def choose_move(planner: Planner, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    _take_in(planner, arena, beliefs)
    look_ahead(planner.values, planner.work, beliefs.seen[AGENT], 0)
    return int(planner.work.options[0, 0] // planner.values.alpha.shape[2])


@kernel
def _take_in(planner: Planner, arena: Arena, beliefs: Beliefs) -> None:
    """Put the beliefs into the workspace."""
    work, (start, destination), agent = planner.work, planner.values.pomdp.moves, beliefs.seen[AGENT]
    for target, animal in enumerate(planner.animals):
        clear(work, target)
        if animal == ABSENT:
            include(work, target, 0, 1.0)
            for move, node in enumerate(destination[start[agent] : start[agent + 1]]):
                delay, delays, distance = 0.0, planner.delay, arena.distance[node]
                for there, probability in enumerate(beliefs.now[PREY]):
                    delay += probability * delays[distance[there]]
                work.bias[0, move], work.bias[1, move] = delay, delay * planner.impatience
        else:
            negligible = planner.values.negligible
            for state, probability in enumerate(beliefs.state[animal]):
                if probability > negligible:
                    include(work, target, state, probability)


_play = game_loop(choose_survey, choose_move)


@kernel
def play_games(planner: Planner, match: Match, first: int, results: Integers) -> None:
    for index in range(len(results)):
        write_result(match, _play(planner, match, first + index), results[index])
