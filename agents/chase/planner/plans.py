"""The table of plans, and one round of lookahead over it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.forward import likeliest
from model.arrays import Floats, Indices, Integers
from model.chase.game import Choices
from model.compiled import kernel

Singles = NDArray[np.float32]  # twice as many fit a vector register, and seven digits are plenty

_NEGLIGIBLE = 1e-6
_HORIZON, _FAINT = 16, 0.01  # beyond this distance, prey less likely than this does not sway a move
_RIVAL = 0.02  # of the likeliest node's probability
_WORTH_SAVING = 0.1  # of the cost


class Drone(NamedTuple):
    """The sensor as the plans model it: one node, yes or no."""

    false_negative: float = 0.0
    false_positive: float = 0.0


@kernel(inline=True)
def survey_likelihood(drone: Drone) -> tuple[float, float]:
    """The chance of a yes if the target is (on the surveyed node, elsewhere)."""
    return 1 - drone.false_negative, drone.false_positive


class Plans(NamedTuple):
    """`width` plans start on each node. An agent's *options* are those on its own node and its neighbours.

    A plan is stored once for every node that has it as an option, so that one agent's lie together: see `at`.
    """

    choices: Choices  # stay, or step to a neighbour
    width: int
    impatience: float
    risk: Singles  # by the predator's node, the discounted chance of being caught
    catch: Singles  # by the prey's node, the discounted chance of catching
    # Working space
    exposure: Singles  # (option,) the share of its risk that an option runs before the game is won
    cost: Singles  # (option,) exposure × (risk + impatience), in expectation
    part: Singles  # (option,) the part of `cost` that is due to the predator being on one node
    support: Indices  # the nodes of a belief that count


def new_plans(choices: Choices, width: int, impatience: float) -> Plans:
    nodes, most = len(choices.start) - 1, width * int(np.diff(choices.start).max())
    risk, catch = np.zeros((2, nodes * width * len(choices.destination)), np.float32)
    exposure, cost, part = np.ones((3, most), np.float32)
    support = np.zeros(nodes + 4, np.uint32)
    return Plans(choices, width, impatience, risk, catch, exposure, cost, part, support)


@kernel(inline=True)
def option_count(plans: Plans, agent: int) -> int:
    return plans.width * int(np.int64(plans.choices.start[agent + 1] - plans.choices.start[agent]))


@kernel(allocates=True, inline=True)
def at(plans: Plans, table: Singles, agent: int) -> Singles:
    """The (animal's node, option) view of `plans.risk` or `plans.catch` for an agent on this node."""
    nodes, options = len(plans.choices.start) - 1, option_count(plans, agent)
    first = nodes * plans.width * np.int64(plans.choices.start[agent])
    return table[first : first + nodes * options].reshape(nodes, options)


@kernel(inline=True)
def first_step(plans: Plans, agent: int, option: int) -> int:
    return int(np.int64(plans.choices.destination[plans.choices.start[agent] + option // plans.width]))


@kernel
def weigh_prey(plans: Plans, agent: int, prey: Floats, distance: Integers) -> None:
    """Fill in `exposure`. `distance` is from the agent."""
    count, exposure = 0, plans.exposure[: option_count(plans, agent)]
    for node in range(len(prey)):
        plans.support[count] = node
        count += prey[node] > (_NEGLIGIBLE if distance[node] <= _HORIZON else _FAINT)
    _expect(at(plans, plans.catch, agent), prey, plans.support, count, exposure)
    for option in range(len(exposure)):
        exposure[option] = np.float32(1) - exposure[option]


@kernel
def weigh_predator(plans: Plans, agent: int, predator: Floats) -> None:
    """Fill in `cost`."""
    count, options = 0, option_count(plans, agent)
    for node in range(len(predator)):
        plans.support[count] = node
        count += predator[node] > _NEGLIGIBLE
    _expect(at(plans, plans.risk, agent), predator, plans.support, count, plans.cost[:options])
    for block in range(0, options, plans.width):
        cost, exposure = plans.cost[block : block + plans.width], plans.exposure[block:]
        # Walking into the predator is the one risk that no catch can forestall.
        collision = np.float32(predator[first_step(plans, agent, block)])
        for plan in range(len(cost)):
            cost[plan] = collision + exposure[plan] * (cost[plan] - collision + np.float32(plans.impatience))


@kernel(reorder=True)
def _expect(table: Singles, belief: Floats, support: Indices, count: int, result: Singles) -> None:
    """result = belief · table, over `count` nodes: four to a pass, since memory traffic is the whole cost."""
    support[count : count + 4] = support[0]
    result[:] = 0
    for done in range(0, count, 4):
        a, b, c, d = support[done], support[done + 1], support[done + 2], support[done + 3]
        in_a, in_b = np.float32(belief[a]), np.float32(belief[b] * (done + 1 < count))
        in_c, in_d = np.float32(belief[c] * (done + 2 < count)), np.float32(belief[d] * (done + 3 < count))
        for k in range(len(result)):
            result[k] += in_a * table[a, k] + in_b * table[b, k] + in_c * table[c, k] + in_d * table[d, k]


@kernel(inline=True, reorder=True)
def single_out(plans: Plans, agent: int, node: int, probability: float) -> None:
    """Fill in `part` for a node where the predator is with this probability."""
    risk = at(plans, plans.risk, agent)[node]
    weight, waiting = np.float32(probability), np.float32(plans.impatience)
    for option in range(len(risk)):
        plans.part[option] = weight * plans.exposure[option] * (risk[option] + waiting)
    steps = plans.choices.destination[plans.choices.start[agent] : plans.choices.start[agent + 1]]
    for choice in range(len(steps)):
        if steps[choice] == node:
            part, exposure = plans.part[choice * plans.width :], plans.exposure[choice * plans.width :]
            for plan in range(plans.width):
                part[plan] = weight + weight * exposure[plan] * waiting


@kernel(inline=True, reorder=True)
def _cost_after_survey(plans: Plans, options: int, drone: Drone) -> float:
    """The expected cost of surveying the node singled out, and then taking the best option for the report."""
    there, elsewhere = survey_likelihood(drone)
    base, extra = np.float32(elsewhere), np.float32(there - elsewhere)
    # Floats that are not negative sort as their bits do, and only the minimum of integers vectorises.
    if_found = if_not = np.float32(np.inf).view(np.int32)
    for option in range(options):
        found = np.float32(base * plans.cost[option] + extra * plans.part[option])
        if_found = np.int32(min(if_found, found.view(np.int32)))
        if_not = np.int32(min(if_not, np.float32(plans.cost[option] - found).view(np.int32)))
    return float(np.int32(if_found).view(np.float32)) + float(np.int32(if_not).view(np.float32))


@kernel(reorder=True)
def best_option(plans: Plans, agent: int, there: float, elsewhere: float) -> int:
    """The cheapest option, given a report with this likelihood about the node singled out."""
    base, extra = np.float32(elsewhere), np.float32(there - elsewhere)
    best, lowest = 0, np.float32(np.inf)
    for option in range(option_count(plans, agent)):
        after = base * plans.cost[option] + extra * plans.part[option]
        if after < lowest:
            best, lowest = option, after
    return best


@kernel
def best_survey(plans: Plans, agent: int, predator: Floats, drone: Drone) -> tuple[int, float]:
    """The node whose survey saves the most cost, and how much. Call `weigh_predator` first."""
    options, best = option_count(plans, agent), likeliest(predator)
    unaided = _cost_after_survey(plans, options, Drone(1.0, 0.0))  # a drone that never reports anything
    # A survey cannot save more than its node's probability, so unlikely nodes are not worth trying.
    floor, most = max(_NEGLIGIBLE, min(_RIVAL * predator[best], _WORTH_SAVING * unaided)), -np.inf
    for node in range(len(predator)):
        if predator[node] > max(floor, most):
            single_out(plans, agent, node, predator[node])
            # When no survey saves anything yet, keep track of the predator.
            saving = unaided - _cost_after_survey(plans, options, drone) + 1e-8 * predator[node]
            if saving > most:
                best, most = node, saving
    return best, most
