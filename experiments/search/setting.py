"""From a user's model, log and searchers to the planner's problem."""

from collections.abc import Iterable
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from agents.search.problem import Problem, detection_in_range
from agents.search.stepping import Stepping, edge_steps, road_steps
from inference.forward import SUM
from inference.smoothing import exact_forward
from inference.unrolling import unroll
from model.arrays import Floats, Integers
from model.description import Model
from model.errors import InputError, check_count
from model.evidence import Evidence
from model.io.logs import Log
from model.io.times import Clock
from model.observations import observe
from model.sensors import Detections
from model.space.distances import road_matrix, within

MOST_SEARCHERS = 100
MOST_ROUNDS = 10_000
MOST_BELIEFS = 50_000_000  # rounds × states


class Setting(NamedTuple):
    model: Model
    problem: Problem
    stepping: Stepping
    speeds: Floats | None  # (searchers,) in km/h, unless they take one edge a round
    log: Log | None
    clock: Clock | None  # from round 0 of the search


def set_up(
    model: Model,
    evidence: Evidence,
    searchers: Any,
    rounds: int,
    discount: float,
    searcher_speed: Any,
    moves: Any,
) -> Setting:
    rounds, motion, sensor = check_count("`rounds=`", rounds, 1, MOST_ROUNDS), model.chain, model.emissions
    if not (isinstance(discount, Real) and 0 < discount <= 1):
        raise InputError(f"`discount=` must be above 0 and at most 1, not {discount!r}")
    if not isinstance(sensor, Detections):
        raise InputError("a search needs `range=` and `false_negative=`, so it cannot go with `sensor=`")
    if rounds * motion.states > MOST_BELIEFS:
        hint = "" if model.round_length is None else " and raise `round_length=`"
        raise InputError(
            f"{rounds:,} rounds × {motion.states:,} states is past the limit of {MOST_BELIEFS:,}, "
            f"and too large to hold; lower `rounds=`{hint}, or use a smaller map"
        )
    starts = _starts(model, searchers)
    speeds = _speeds(model, searcher_speed, moves, len(starts))
    in_range = partial(within, model.graph, reach=sensor.range)
    if speeds is None:
        stepping = edge_steps(_moves(model, moves), starts, rounds, in_range)
    else:
        stepping = road_steps(road_matrix(model.graph), starts, _reaches(model, speeds), rounds, in_range)
    prior, read = _belief(model, evidence)
    tracked = int(read.first_round + len(read) - 1) if read is not None else 0
    detection = detection_in_range(stepping.steps, motion, 1 - sensor.false_negative[motion.node])
    problem = Problem(
        motion, prior, detection, stepping.steps, stepping.starts, rounds, float(discount), tracked
    )
    for start in starts[problem.endurance[problem.starts] < rounds][:1]:
        raise InputError(
            f"`moves=` has no route of {rounds} steps from node {model.graph.labels[start]}; "
            "a searcher may stay only where there is a self-loop"
        )
    return Setting(model, problem, stepping, speeds, read, _clock(model, evidence, read, rounds))


def _starts(model: Model, searchers: Any) -> Integers:
    searchers = searchers.to_numpy() if hasattr(searchers, "to_numpy") else searchers  # such as a plan's ends
    searchers = searchers.tolist() if isinstance(searchers, np.ndarray) else searchers
    one = isinstance(searchers, str) or not isinstance(searchers, Iterable)
    one = one or (isinstance(searchers, tuple) and searchers in model.graph.position)
    places = [searchers] if one else list(searchers)
    check_count("the number of searchers", len(places), 1, MOST_SEARCHERS)
    return np.array([model.space.locate(place, "a searcher's start") for place in places], np.int64)


def _speeds(model: Model, given: Any, moves: Any, searchers: int) -> Floats | None:
    """Where roads are cut, one edge a round is no speed that anyone means, and the target's stands in."""
    cut = model.graph is not model.map
    if moves is not None and (cut or given is not None):
        raise InputError(
            "`moves=` gives the searchers' steps, so it cannot go with `searcher_speed=`; "
            "on a map with lengths, add `ignore_lengths=True`"
        )
    if given is None and not cut:
        return None
    if model.graph.roads.length is None:
        raise InputError(
            "`searcher_speed=` needs the edges' lengths: name their column with `length=`, "
            "and do not ignore them"
        )
    given = model.typical.parameters.get("speed") if given is None else given
    if given is None or model.round_length is None:
        raise InputError(
            "this map has lengths; give `searcher_speed=` in km/h, with `round_length=`, such as 1min, "
            "or `ignore_lengths=True` to have searchers take one edge a round"
        )
    speeds = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for speed in speeds:
        if not (isinstance(speed, Real) and 0 <= float(speed) <= 1e6):
            raise InputError(f"`searcher_speed=` must be a number of km/h from 0 to a million, not {speed!r}")
    if len(speeds) not in (1, searchers):
        raise InputError(
            f"`searcher_speed=` has {len(speeds)} speeds; expected 1, or {searchers}: one a searcher"
        )
    return np.resize(np.array(speeds, float), searchers)


def _reaches(model: Model, speeds: Floats) -> Floats:
    """Metres a round."""
    assert model.round_length is not None and model.graph.roads.length is not None
    reaches, longest = speeds / 3.6 * model.round_length, model.graph.roads.length.max(initial=0)
    if (slowest := reaches[reaches > 0].min(initial=np.inf)) * (1 + 1e-9) < longest:
        raise InputError(
            f"a searcher covers {slowest:.3g} m a round, and could not cross a stretch of {longest:.3g} m "
            "between two nodes; raise `round_length=`"
            + (", or leave out `searcher_speed=` for one edge a round" if model.graph is model.map else "")
        )
    return reaches


def _moves(model: Model, moves: Any) -> csr_array:
    size = len(model.graph)
    if moves is None:
        start, neighbour = model.graph.successors
        edges = csr_array(
            (np.ones(len(neighbour)), neighbour.astype(np.int32), start.astype(np.int32)), (size, size)
        )
        return edges + eye_array(size, format="csr")
    if not (hasattr(moves, "is_directed") and moves.is_directed()):
        raise InputError("`moves=` must be a networkx DiGraph of the steps that a searcher may take")
    pairs = [[model.finder.require(end, "`moves=`: node") for end in edge] for edge in moves.edges()]
    return csr_array((np.ones(len(pairs)), np.array(pairs, np.int32).reshape(-1, 2).T), (size, size))


def _belief(model: Model, evidence: Evidence) -> tuple[Floats, Log | None]:
    """Over the hidden states, as the search begins."""
    if not evidence.spans_time:
        return model.prior(), None
    hmm = unroll(model, evidence, {})
    if hmm.log.caught:
        raise InputError(
            f"{hmm.log.places.source}: ends with the target caught, so there is nothing to search for"
        )
    semiring, (last, log_evidence, *_) = exact_forward(hmm, None)
    hmm.check(log_evidence)
    return last if semiring == SUM else np.exp(last), hmm.log


def _clock(model: Model, evidence: Evidence, log: Log | None, rounds: int) -> Clock | None:
    if log is None and evidence.since is not None:
        log = observe(model, Evidence(since=evidence.since, until=evidence.since)).log
    if log is None or log.clock is None:
        return None
    try:
        log.clock.time(len(log) - 1 + rounds)
    except OverflowError:
        raise InputError(
            "the search would end after the year 9999; lower `rounds=` or `round_length=`"
        ) from None
    return Clock(log.clock.time(len(log) - 1), log.clock.round_length)
