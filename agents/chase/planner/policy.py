"""The planner in play: each round, the survey and the move of the lowest expected cost."""

from typing import NamedTuple

from agents.chase.beliefs import Beliefs, is_certain
from agents.chase.planner.plans import (
    Drone,
    Plans,
    best_option,
    best_survey,
    first_step,
    weigh_predator,
    weigh_prey,
)
from agents.chase.planner.tuning import Tuning
from agents.chase.referee import Match, game_loop, write_result
from inference.forward import likeliest
from model.arrays import Integers
from model.chase.game import AGENT, NOWHERE, PREDATOR, PREY, Arena
from model.compiled import kernel
from model.random import Stream


class Planner(NamedTuple):
    plans: Plans
    tuning: Tuning
    drone: Drone


@kernel
def choose_survey(planner: Planner, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    """The survey that saves the most cost or, if that is next to nothing, the prey's likeliest node."""
    plans, agent, prey = planner.plans, beliefs.seen[AGENT], beliefs.now[PREY]
    weigh_prey(plans, agent, prey, arena.distance[agent])
    if not is_certain(beliefs, PREDATOR):
        weigh_predator(plans, agent, beliefs.now[PREDATOR])
        node, saving = best_survey(plans, agent, beliefs.now[PREDATOR], planner.drone)
        if is_certain(beliefs, PREY) or saving > planner.tuning.curiosity * beliefs.peak[PREY]:
            return node
    return NOWHERE if is_certain(beliefs, PREY) else likeliest(prey)


@kernel
def choose_move(planner: Planner, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    plans, agent = planner.plans, beliefs.seen[AGENT]
    # `choose_survey` has weighed a hidden prey, and a report changes a thin belief little.
    if beliefs.peak[PREY] > 0.25:
        weigh_prey(plans, agent, beliefs.now[PREY], arena.distance[agent])
    weigh_predator(plans, agent, beliefs.now[PREDATOR])
    return first_step(plans, agent, best_option(plans, agent, 1.0, 1.0))


_play = game_loop(choose_survey, choose_move)


@kernel
def play_games(planner: Planner, match: Match, first: int, results: Integers) -> None:
    for index in range(len(results)):
        write_result(match, _play(planner, match, first + index), results[index])
