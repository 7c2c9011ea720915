"""The planner in play: each round, the survey and the move of the lowest expected cost.

A joint solution is followed as it stands. An *evader* knows only each move's risk of being caught, and takes
its cost to be delay × (risk + time cost). The *delay*, from 0 to 1, grows with the expected distance from
that move to the prey.
"""

from dataclasses import dataclass

from agents.chase.beliefs import Beliefs
from agents.chase.match import Match, write_result
from agents.chase.referee import STEPS, play_game
from agents.planning.point_based.lookahead import (
    NO_SURVEY,
    ValueFunction,
    Workspace,
    clear,
    draw_up_shortlist,
    include,
    information,
    look_ahead,
    reachable,
)
from agents.planning.point_based.pomdp import OUTER, Target
from inference.recursions.semirings import TIE
from model.chase.game import AGENT, NOWHERE, PREDATOR, PREY, Arena
from model.compiled import kernel
from model.compiled.records import Record
from model.core.random import Stream
from model.core.transitions import transposed_for
from model.support.arrays import Floats, Indices, Integers

ABSENT = -1  # in place of the prey, in an evader

_FINAL_URGENCY = 0.4  # under a half, so that no step is worth a sure loss
_URGENCY_POWER = 16  # so that it counts only in about the last quarter of the rounds


@dataclass(frozen=True, eq=False)
class Planner(Record):
    values: ValueFunction
    work: Workspace
    animals: tuple[int, int]  # the outer and the inner target
    nodes: Indices  # all of them
    prey: Target  # these three serve an evader
    delay: Floats  # by distance
    time_cost: float  # of a long game, as a risk
    hazard: Floats  # (1,) the sum, over its moves so far, of the chance of losing in that round


@kernel
def choose_survey(planner: Planner, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    agent = beliefs.seen[AGENT]
    _take_in(planner, arena, beliefs)
    survey = NO_SURVEY
    worth = 0.0
    shortlisted = draw_up_shortlist(planner.values, planner.work, agent, planner.nodes)
    if shortlisted:
        survey, worth = look_ahead(planner.values, planner.work, agent, shortlisted)
    bonus = planner.values.information_bonus  # all that an evader sees in a survey for the prey
    if planner.animals[OUTER] == ABSENT and arena.hidden[PREY] and worth < bonus:
        worth = max(worth, 0.0)
        for node in range(len(planner.nodes)):
            earned = bonus * information(planner.prey, beliefs.state[PREY], node)
            if earned > worth:
                survey = node
                worth = earned
    return NOWHERE if survey == NO_SURVEY else survey


@kernel
def choose_move(planner: Planner, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    _take_in(planner, arena, beliefs)
    look_ahead(planner.values, planner.work, beliefs.seen[AGENT], 0)
    node = int(planner.work.best_options[0] // planner.values.alpha.shape[2])
    planner.hazard[0] += _chance_of_loss(arena, beliefs, node)
    return node


@kernel
def _take_in(planner: Planner, arena: Arena, beliefs: Beliefs) -> None:
    """Put the beliefs into the workspace, with what each move is worth apart from the solution."""
    work = planner.work
    work.move_offset[:] = 0
    for which, animal in enumerate(planner.animals):
        belief = work.beliefs[which]
        clear(belief)
        if animal == ABSENT:
            include(belief, 0, 1.0)
            _weigh_delays(planner, arena, beliefs)
        else:
            negligible = planner.values.negligible
            for state, probability in enumerate(beliefs.state[animal]):
                if probability > negligible:
                    include(belief, state, probability)
    if 2 * beliefs.round[0] > arena.rounds:
        _hurry(planner, arena, beliefs)


@kernel(inline=True, reorder=True)
def _weigh_delays(planner: Planner, arena: Arena, beliefs: Beliefs) -> None:
    delays = planner.delay
    for move, node in enumerate(reachable(planner.values.pomdp, beliefs.seen[AGENT])):
        distance = arena.distance[node]
        delay = 0.0
        for there, probability in enumerate(beliefs.now[PREY]):
            delay += probability * delays[distance[there]]
        planner.work.move_scale[move] = delay
        planner.work.move_offset[move] = delay * planner.time_cost


@kernel
def _hurry(planner: Planner, arena: Arena, beliefs: Beliefs) -> None:
    """A timeout is no win. So as the rounds run out, a step toward the prey is worth ever more risk."""
    distance = arena.distance[beliefs.seen[AGENT]]
    goal = -1  # the nearest of the prey's likeliest nodes
    for node, probability in enumerate(beliefs.now[PREY]):
        if probability >= beliefs.peak[PREY] * (1 - TIE) and (goal < 0 or distance[node] < distance[goal]):
            goal = node
    urgency = _FINAL_URGENCY * (min(beliefs.round[0], arena.rounds) / arena.rounds) ** _URGENCY_POWER
    for move, node in enumerate(reachable(planner.values.pomdp, beliefs.seen[AGENT])):
        planner.work.move_offset[move] += urgency * (1 + arena.distance[goal, node] - distance[goal])


@kernel(inline=True)
def _chance_of_loss(arena: Arena, beliefs: Beliefs, node: int) -> float:
    """In this round, if the agent moves to `node`."""
    meets_prey = beliefs.now[PREY, node]
    meets_predator = beliefs.now[PREDATOR, node]
    on_entry = meets_predator * (1 - meets_prey * arena.shared_node_wins)
    prey_escapes = 1 - meets_prey - _chance_of_arrival(arena, beliefs, PREY, node)
    return float(on_entry + prey_escapes * _chance_of_arrival(arena, beliefs, PREDATOR, node))


@kernel
def _chance_of_arrival(arena: Arena, beliefs: Beliefs, animal: int, node: int) -> float:
    """That the animal is elsewhere, and moves to the agent's `node`."""
    states = arena.states[animal]
    start, source, probability = transposed_for(arena.motions[animal], node, arena.distance[node])
    chance = 0.0
    for entry in range(start[states.first[node]], start[states.first[node + 1]]):
        if states.node[source[entry]] != node:
            chance += beliefs.state[animal, source[entry]] * probability[entry]
    return chance


@kernel
def play_games(planner: Planner, match: Match, first: int, results: Integers) -> None:
    for index in range(len(results)):
        outcome = play_game(STEPS, choose_survey, choose_move, planner, match, first + index)
        write_result(match, outcome, results[index])
