"""Preparing for a graph: rehearse imagined games, make plans for the beliefs that arise, and repeat."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents.chase.beliefs import Beliefs, observe_entry, observe_motion, see
from agents.chase.planner.backups import improve, new_workshop
from agents.chase.planner.plans import Drone, Plans, at, new_plans
from agents.chase.planner.points import Points, add_point, new_points, summarise
from agents.chase.planner.policy import Planner, choose_move, choose_survey
from agents.chase.planner.tuning import Tuning
from agents.chase.referee import ROUND, Match, game_loop, new_match
from model.chase.game import AGENT, PREDATOR, Arena, new_arena
from model.chase.rules import Rules
from model.compiled import kernel
from model.errors import InputError
from model.graph import Graph
from model.random import Stream, below, new_stream, uniform
from model.sensors import Detector

MAX_TABLE = 2**28  # numbers in each of the two tables: 2 GiB in all, reached at about 2,000 nodes of degree 3
_WIDEST, _WIDE, _NARROW = 48, 32, 16  # plans for each node; a defective drone makes beliefs more varied
_SWEEPS = (6, 8, 8, 10)  # before the first rehearsal, and after each
_SWEEPS_IN_SIGHT = 100
_SAMPLES_PER_PLAN = 5
_NEARBY = 64
_SIGHTINGS = 12
_FAR_PULL = 0.05


class _Rehearsal(NamedTuple):
    planner: Planner
    samples: Points


def _drone(graph: Graph, rules: Rules) -> Drone:
    sensor = rules.true_sensor(graph)
    if rules.assume_perfect_drone or not isinstance(sensor, Detector):
        return Drone()
    return Drone(float(np.median(sensor.false_negative)), sensor.false_positive)


def plans_per_node(graph: Graph, rules: Rules) -> int:
    """As many as fit."""
    size = len(graph) * (len(graph) + len(graph.adjacency.neighbour))
    wanted = _WIDEST if any(_drone(graph, rules)) else _WIDE
    width = 1 if not rules.predator_hidden else wanted if wanted * size <= MAX_TABLE // 2 else _NARROW
    if width * size > MAX_TABLE:
        raise InputError(
            f"the planner's tables will not fit for {len(graph):,} nodes and {len(graph.edges):,} edges: "
            f"nodes × (nodes + 2 × edges) may be at most {MAX_TABLE // width:,}"
        )
    return width


def prepare(graph: Graph, rules: Rules, tuning: Tuning) -> Planner:
    """It depends on the graph and the rules alone: the imagined games share nothing with the real ones."""
    width = plans_per_node(graph, rules)
    match = new_match(new_arena(graph, replace(rules, rounds=200 + len(graph))), new_stream(-1))
    arena = match.arena
    if match.beliefs.state is not match.beliefs.now:
        raise InputError("the planner takes motions with one hidden state on each node")
    impatience = tuning.impatience_with_defect if any(_drone(graph, rules)) else tuning.impatience
    impatience = impatience if rules.prey_hidden else tuning.impatience_in_sight
    planner = Planner(new_plans(arena.choices, width, impatience), tuning, _drone(graph, rules))
    nearby = np.argsort(arena.distance, axis=1, kind="stable")[:, :_NEARBY].copy()
    points = new_points(nearby, width)
    shop = new_workshop(arena, planner.drone, planner.plans, points, tuning)
    if not rules.predator_hidden:
        points.filled[:] = 1
        improve(shop, _SWEEPS_IN_SIGHT)
        _add_pull(planner.plans, arena, tuning.pull_decay, 1.0)
        return planner
    for stage, sweeps in enumerate(_SWEEPS):
        samples = new_points(nearby, _SAMPLES_PER_PLAN * width)
        _add_sightings(samples, match)
        if stage:
            _rehearse(
                _Rehearsal(planner, samples), match, stage << 32, len(graph) * _SAMPLES_PER_PLAN * width
            )
        # A predator next door is rare in rehearsal, but decides many real games in their first round.
        summarise(samples, planner.plans, np.minimum(graph.degrees, width // 4), points)
        improve(shop, sweeps)
        _add_pull(planner.plans, arena, tuning.pull_decay, tuning.pull_share)
    return planner


def _add_pull(plans: Plans, arena: Arena, decay: float, share: float) -> None:
    """A plan's route ignores the prey. The agent will not, so mere nearness counts toward a catch too."""
    distance, choices = arena.distance.astype(np.float32), plans.choices
    # The straight part still shows the way where the exponential has faded to nothing.
    pull = (1 - _FAR_PULL) * np.exp(-decay * distance) + _FAR_PULL * (1 - distance / distance.max())
    plans.catch[:] *= 1 - share
    for agent, steps in enumerate(np.split(choices.destination, choices.start[1:-1])):
        catch = at(plans, plans.catch, agent).reshape(len(pull), len(steps), plans.width)
        catch += share * pull[steps].T[..., None]


@kernel
def _add_sightings(samples: Points, match: Match) -> None:
    """The beliefs one round after the predator was found close by, nearest first."""
    beliefs = match.beliefs
    for agent in range(len(samples.filled)):
        beliefs.seen[AGENT] = agent
        for node in samples.nearby[agent, 1 : 1 + _SIGHTINGS]:
            see(match.arena, beliefs, PREDATOR, node)
            observe_entry(match.arena, beliefs, PREDATOR)
            observe_motion(match.arena, beliefs, PREDATOR)
            add_point(samples, beliefs)


@kernel
def _note_and_survey(rehearsal: _Rehearsal, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    add_point(rehearsal.samples, beliefs)
    return choose_survey(rehearsal.planner, arena, beliefs, dice)


@kernel
def _explore(rehearsal: _Rehearsal, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    """Some moves are random: a move with no good plan behind it would never be tried, and never get one."""
    if uniform(dice) < rehearsal.planner.tuning.exploration:
        first, last = arena.choices.start[beliefs.seen[AGENT]], arena.choices.start[beliefs.seen[AGENT] + 1]
        return int(np.int64(arena.choices.destination[first + below(dice, last - first)]))
    return choose_move(rehearsal.planner, arena, beliefs, dice)


_play = game_loop(_note_and_survey, _explore)


@kernel
def _rehearse(rehearsal: _Rehearsal, match: Match, game: int, rounds: int) -> None:
    while rounds > 0:
        _play(rehearsal, match, game)
        game, rounds = game + 1, rounds - match.log[ROUND]
