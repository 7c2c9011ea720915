"""What every search begins from: a model, a belief, a team's starts and a length of time."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from experiments.search.options import MOST_ROUNDS, MOST_SEARCHERS, WALKING_SPEED
from inference.tracking import resolved_marginals
from model.description import Model
from model.errors import InputError, check_count
from model.evidence import Evidence
from model.maps.clock import Clock
from model.maps.log import Log
from model.observations import observe
from model.support.arrays import Floats, Integers

MOST_BELIEFS = 50_000_000  # rounds × nodes, or × hidden states for a search in rounds

_HOUR = 3600.0


class Length(NamedTuple):
    rounds: int
    seconds: float | None  # None if a round has no length; otherwise the last round may be cut short


class Beginning(NamedTuple):
    """What is known as the search begins."""

    model: Model  # on the points that stand for its priors, given the evidence
    belief: Floats  # over its hidden states
    log: Log | None
    clock: Clock | None  # from round 0 of the search


class Findings(NamedTuple):
    """A plan and what it achieves."""

    found_with: Floats  # (searchers, rounds) the chance of a find in each, with the searchers up to each
    unfound: Floats  # (rounds + 1, nodes) the chance that the target is on each, unfound
    route: Integers  # (searchers, rounds + 1) nodes
    way: Integers  # (passes, 3) the searcher from 1, the round and the node
    given_route: Integers | None
    given_found: Floats | None
    bound: float  # on any plan's value
    variables: dict[str, Any]  # any more for the dataset


def search_length(model: Model, options: dict[str, Any], width: int) -> Length:
    """`width` is how many numbers the search holds for each round."""
    rounds = options["rounds"]
    seconds = options["duration"]
    if rounds is not None and seconds is not None:
        raise InputError("`rounds=` and `duration=` both say how long the search lasts; give one")
    if rounds is None and seconds is None and model.space.cell_length is not None:
        seconds = _HOUR
    if rounds is not None:
        seconds = model.round_length and rounds * model.round_length
    elif seconds is None or model.round_length is None:
        raise InputError("say how long the search lasts: give `rounds=`, or `duration=` with `round_length=`")
    else:
        rounds = math.ceil(seconds / model.round_length - 1e-9)
    if rounds > MOST_ROUNDS or rounds * width > MOST_BELIEFS:
        hint = "" if model.round_length is None else ", raise `round_length=`"
        raise InputError(
            f"{rounds:,} rounds × {width:,} states is too large to hold: the limit is {MOST_BELIEFS:,}, in "
            f"{MOST_ROUNDS:,} rounds; lower `rounds=`{hint}, or use a smaller map"
        )
    return Length(rounds, seconds and float(seconds))


def listed_places(model: Model, given: Any) -> list[Any]:
    """From one place, or several in any collection."""
    given = given.to_numpy() if hasattr(given, "to_numpy") else given  # such as a plan's ends
    given = given.tolist() if isinstance(given, np.ndarray) else given
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    if isinstance(given, tuple):  # a label, or a pair of coordinates
        is_one = given in model.graph.position or list(map(type, given)) == [float, float]
    return [given] if is_one else list(given)


def starting_places(model: Model, options: dict[str, Any]) -> list[Any]:
    if options["searchers"] is None:
        raise InputError("say where each searcher starts, with `searchers=`")
    places = listed_places(model, options["searchers"])
    check_count("the number of searchers", len(places), 1, MOST_SEARCHERS)
    return places


def for_each(name: str, values: list[Any], searchers: int) -> list[Any]:
    """From one value for all the searchers, or one for each."""
    if len(values) not in (1, searchers):
        each = f", or {searchers}: one for each searcher" if searchers > 1 else ", as there is one searcher"
        raise InputError(f"`{name}=` has {len(values)} values; expected 1{each}")
    return values * (searchers // len(values))


def road_speeds(options: dict[str, Any], searchers: int) -> Floats:
    """In km/h."""
    given = options["searcher_speed"]
    return np.array(for_each("searcher_speed", [WALKING_SPEED] if given is None else given, searchers), float)


def begin(model: Model, evidence: Evidence, rounds: int) -> Beginning:
    """Track the evidence to its end."""
    if not evidence.spans_time:
        return Beginning(model, model.prior(), None, _clock(model, evidence, None, rounds))
    hmm, tracked = resolved_marginals(model, evidence, history=False)
    if hmm.log.caught:
        raise InputError(
            f"{hmm.log.places.source}: ends with the target caught, so there is nothing to search for"
        )
    return Beginning(hmm.model, tracked.last, hmm.log, _clock(model, evidence, hmm.log, rounds))


def _clock(model: Model, evidence: Evidence, log: Log | None, rounds: int) -> Clock | None:
    since = evidence.since or (model.checkpoint and model.checkpoint.time)
    if log is None and since is not None:
        log = observe(model, Evidence(since=since, until=since)).log
    if log is None or log.clock is None:
        return None
    try:
        log.clock.time(len(log) - 1 + rounds)
    except OverflowError:
        raise InputError(
            "the search would end after the year 9999; lower `rounds=` or `round_length=`"
        ) from None
    return Clock(log.clock.time(len(log) - 1), log.clock.round_length)
