"""The table of plans, and one round of lookahead over it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.chase.beliefs import likeliest
from model.arrays import Floats, Indices
from model.compiled import kernel
from model.motion import Moves
from model.sensors import Drone, survey_likelihood

Singles = NDArray[np.float32]  # twice as many fit a vector register, and seven digits are plenty

_NEGLIGIBLE = 1e-6
_RIVAL = 0.02  # of the likeliest node's probability
_WORTH_SAVING = 0.1  # of the cost


class Plans(NamedTuple):
    """Each of the agent's choices has `width` columns: the plans that start on its destination.

    So a plan is stored once for every way into its node, and all the plans open to an agent lie side by side.
    """

    choices: Moves  # stay, or step to a neighbour
    width: int
    risk: Singles  # (predator, column) the discounted chance of being caught
    catch: Singles  # (prey, column) the discounted chance of catching
    impatience: float
    # Working space. An agent's *options* are its node's columns.
    exposure: Singles  # (option,) the share of its risk that an option runs before the game is won
    cost: Singles  # (option,) exposure × (risk + impatience), in expectation
    part: Singles  # (option,) the part of `cost` that is due to the predator being on one node
    support: Indices  # the nodes of a belief that count


def new_plans(choices: Moves, width: int, impatience: float) -> Plans:
    nodes, most = len(choices.start) - 1, width * int(np.diff(choices.start).max())
    risk, catch = np.zeros((2, nodes, width * len(choices.destination)), np.float32)
    exposure, cost, part = np.ones((3, most), np.float32)
    return Plans(
        choices, width, risk, catch, impatience, exposure, cost, part, np.zeros(nodes + 4, np.uint32)
    )


@kernel(inline=True)
def columns(plans: Plans, agent: int) -> tuple[int, int]:
    """The agent's first column, and the one after its last."""
    return plans.width * plans.choices.start[agent], plans.width * plans.choices.start[agent + 1]


@kernel(inline=True)
def first_step(plans: Plans, column: int) -> int:
    return int(np.int64(plans.choices.destination[column // plans.width]))


@kernel
def weigh_prey(plans: Plans, agent: int, prey: Floats) -> None:
    first, last = columns(plans, agent)
    _expect(plans.catch, first, prey, plans.support, plans.exposure[: last - first])
    for option in range(last - first):
        plans.exposure[option] = np.float32(1) - plans.exposure[option]


@kernel
def weigh_predator(plans: Plans, agent: int, predator: Floats) -> None:
    first, last = columns(plans, agent)
    _expect(plans.risk, first, predator, plans.support, plans.cost[: last - first])
    for block in range(0, last - first, plans.width):
        cost, exposure = plans.cost[block : block + plans.width], plans.exposure[block:]
        # Walking into the predator is the one risk that no catch can forestall.
        collision = np.float32(predator[first_step(plans, first + block)])
        for plan in range(len(cost)):
            cost[plan] = collision + exposure[plan] * (cost[plan] - collision + np.float32(plans.impatience))


@kernel(reorder=True)
def _expect(table: Singles, first: int, belief: Floats, support: Indices, result: Singles) -> None:
    """result = belief · table[:, first:], four rows to a pass, since memory traffic is the whole cost."""
    count = 0
    for node in range(len(belief)):
        support[count] = node
        count += belief[node] > _NEGLIGIBLE
    support[count : count + 4] = support[0]
    result[:] = 0
    for at in range(0, count, 4):
        a, b, c, d = support[at], support[at + 1], support[at + 2], support[at + 3]
        in_a, in_b = np.float32(belief[a]), np.float32(belief[b] * (at + 1 < count))
        in_c, in_d = np.float32(belief[c] * (at + 2 < count)), np.float32(belief[d] * (at + 3 < count))
        row_a, row_b, row_c, row_d = table[a, first:], table[b, first:], table[c, first:], table[d, first:]
        for k in range(len(result)):
            result[k] += in_a * row_a[k] + in_b * row_b[k] + in_c * row_c[k] + in_d * row_d[k]


@kernel
def single_out(plans: Plans, agent: int, node: int, probability: float) -> None:
    """Fill in `part` for a node where the predator is with this probability."""
    first, last = columns(plans, agent)
    risk, weight, waiting = (
        plans.risk[node, first:last],
        np.float32(probability),
        np.float32(plans.impatience),
    )
    for option in range(len(risk)):
        plans.part[option] = weight * plans.exposure[option] * (risk[option] + waiting)
    for choice in range(plans.choices.start[agent], plans.choices.start[agent + 1]):
        if plans.choices.destination[choice] == node:
            block = plans.width * choice - first
            for option in range(block, block + plans.width):
                plans.part[option] = weight + weight * plans.exposure[option] * waiting


@kernel(reorder=True)
def cost_after_survey(plans: Plans, options: int, drone: Drone) -> float:
    """The expected cost of surveying the node singled out, and then taking the best option for the report."""
    there, elsewhere = survey_likelihood(drone, True)
    base, extra = np.float32(elsewhere), np.float32(there - elsewhere)
    # Floats that are not negative sort as their bits do, and only the minimum of integers vectorises.
    if_found = if_not = np.float32(np.inf).view(np.int32)
    for option in range(options):
        found = np.float32(base * plans.cost[option] + extra * plans.part[option])
        if_found = np.int32(min(if_found, found.view(np.int32)))
        if_not = np.int32(min(if_not, np.float32(plans.cost[option] - found).view(np.int32)))
    return float(np.int32(if_found).view(np.float32)) + float(np.int32(if_not).view(np.float32))


@kernel(reorder=True)
def best_option(plans: Plans, options: int, there: float, elsewhere: float) -> int:
    """The cheapest option, given a report with this likelihood about the node singled out."""
    base, extra = np.float32(elsewhere), np.float32(there - elsewhere)
    best, lowest = 0, np.float32(np.inf)
    for option in range(options):
        after = base * plans.cost[option] + extra * plans.part[option]
        if after < lowest:
            best, lowest = option, after
    return best


@kernel
def best_survey(plans: Plans, agent: int, predator: Floats, drone: Drone) -> tuple[int, float]:
    """The node whose survey saves the most cost, and how much. Call `weigh_predator` first."""
    first, last = columns(plans, agent)
    unaided = cost_after_survey(plans, last - first, Drone(1.0, 0.0))  # a drone that never reports anything
    best = likeliest(predator)
    # A survey cannot save more than its node's probability, so unlikely nodes are not worth trying.
    floor, most = max(_NEGLIGIBLE, min(_RIVAL * predator[best], _WORTH_SAVING * unaided)), -np.inf
    for node in range(len(predator)):
        if predator[node] > max(floor, most):
            single_out(plans, agent, node, predator[node])
            # When no survey saves anything yet, keep track of the predator.
            saving = unaided - cost_after_survey(plans, last - first, drone) + 1e-8 * predator[node]
            if saving > most:
                best, most = node, saving
    return best, most
