"""Making plans. Risk leaves the prey out: it solves the small problem "avoid being caught"."""

from typing import NamedTuple

import numpy as np

from agents.chase.planner.plans import (
    Drone,
    Plans,
    Singles,
    at,
    best_option,
    best_survey,
    first_step,
    single_out,
    survey_likelihood,
    weigh_predator,
)
from agents.chase.planner.points import Points
from agents.chase.planner.tuning import Tuning
from agents.planning.value_iteration import value_iteration
from inference.forward import predict
from model.arrays import Floats
from model.chase.game import PREDATOR, PREY, Arena
from model.compiled import jitable, kernel
from model.motion import CSC
from model.transitions import rows_at

_ROUTE_DISCOUNT = 0.97


class Workshop(NamedTuple):
    arena: Arena
    drone: Drone
    plans: Plans
    points: Points
    discount: float
    risk: Singles  # (plan, predator) one node's new plans
    catch: Singles  # (plan, prey)
    scratch: Floats  # (2, nodes)


def new_workshop(arena: Arena, drone: Drone, plans: Plans, points: Points, tuning: Tuning) -> Workshop:
    nodes = len(arena.distance)
    risk, catch = np.zeros((2, plans.width, nodes), np.float32)
    return Workshop(
        arena,
        drone,
        plans._replace(impatience=0.0),
        points,
        tuning.discount,
        risk,
        catch,
        np.zeros((2, nodes)),
    )


@jitable
def _backup(shop: Workshop, agent: int) -> float:
    """Remake all the plans that start on one node, each from the plans one step on."""
    arena = shop.arena
    if arena.hidden[PREDATOR]:
        for point in range(shop.points.filled[agent]):
            _plan_for_belief(shop, agent, point)
    else:
        _plan_in_sight(shop, agent)
    return _publish(shop, agent)


@kernel(reorder=True)
def _plan_for_belief(shop: Workshop, agent: int, point: int) -> None:
    """The point-based backup: the best survey at this belief, then the best plan for each report."""
    plans, values = shop.plans, shop.scratch[0]
    risk, catch = at(plans, plans.risk, agent), at(plans, plans.catch, agent)
    values[:] = 0
    for place, node in enumerate(shop.points.nearby[agent]):
        values[node] = shop.points.belief[agent, point, place]
    weigh_predator(plans, agent, values)
    surveyed, _ = best_survey(plans, agent, values, shop.drone)
    single_out(plans, agent, surveyed, values[surveyed])
    there, elsewhere = survey_likelihood(shop.drone)
    if_found = best_option(plans, agent, there, elsewhere)
    if_not = best_option(plans, agent, 1 - there, 1 - elsewhere)
    found_overall = elsewhere + (there - elsewhere) * values[surveyed]

    for node in range(len(values)):
        found = there if node == surveyed else elsewhere
        values[node] = shop.discount * (found * risk[node, if_found] + (1 - found) * risk[node, if_not])
    _before_predator_moves(shop, agent, shop.risk[point])

    for node in range(len(values)):
        expected = found_overall * catch[node, if_found] + (1 - found_overall) * catch[node, if_not]
        values[node] = _ROUTE_DISCOUNT * expected
    moves = rows_at(shop.arena.motions[PREY], agent, shop.arena.distance[agent])
    _before_move(CSC(*moves), agent, shop.scratch, shop.catch[point])


@kernel
def _plan_in_sight(shop: Workshop, agent: int) -> None:
    """With the predator in sight, one plan serves: look, and take the safest step."""
    for node, risks in enumerate(at(shop.plans, shop.plans.risk, agent)):
        safest = np.inf
        for risk in risks:
            safest = min(safest, risk)
        shop.scratch[0, node] = shop.discount * safest
    _before_predator_moves(shop, agent, shop.risk[0])


@kernel(inline=True)
def _before_predator_moves(shop: Workshop, agent: int, result: Singles) -> None:
    moves = rows_at(shop.arena.motions[PREDATOR], agent, shop.arena.distance[agent])
    _before_move(CSC(*moves), agent, shop.scratch, result)


@kernel
def _before_move(transposed: CSC, agent: int, scratch: Floats, result: Singles) -> None:
    """From scratch[0], the values after an animal's move, to those before it. A meeting is worth 1."""
    scratch[0, agent] = 1
    predict(transposed, scratch[0], scratch[1])  # by rows in place of columns, it takes expectations
    for node in range(len(result)):
        result[node] = scratch[1, node]
    result[agent] = 1


@kernel
def _publish(shop: Workshop, agent: int) -> float:
    """Copy a node's new plans to every node that has them as options. Spare places repeat the last plan."""
    plans, choices, last = shop.plans, shop.plans.choices, shop.points.filled[agent] - 1
    change = 0.0
    for choice in range(choices.start[agent], choices.start[agent + 1]):
        origin, first = int(np.int64(choices.destination[choice])), 0
        while first_step(plans, origin, first) != agent:
            first += plans.width
        risks, catches = at(plans, plans.risk, origin), at(plans, plans.catch, origin)
        for node in range(len(risks)):
            risk, catch = risks[node, first:], catches[node, first:]
            change = max(change, abs(risk[0] - shop.risk[0, node]))
            for plan in range(plans.width):
                risk[plan], catch[plan] = shop.risk[min(plan, last), node], shop.catch[min(plan, last), node]
    return change


_solver = value_iteration(_backup)


@kernel
def improve(shop: Workshop, sweeps: int) -> None:
    shop.plans.exposure[:] = 1
    _solver(shop, len(shop.points.filled), 1e-9, sweeps)
