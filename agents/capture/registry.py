"""Our teams by name, with options: `mdp+shaping=boundary+window=9`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, NamedTuple, get_args, get_type_hints

from agents.capture.team import Team
from agents.capture.trackers import ExactTracker, NoTracker, ParticleTracker, Tracker
from model.capture.seat import Seat
from model.core.matrices import CSR
from model.errors import InputError, check_count
from model.support.options import require_known, split_options

# Each is `module:Class`, with any options. A module is imported only when its team plays.
TEAMS = {
    "random": "agents.capture.baseline:RandomTeam",
    "baseline": "agents.capture.baseline:BaselineTeam",
    "nearest": "agents.capture.classic.teams:NearestTeam",
    "tour": "agents.capture.classic.teams:TourTeam",
    "weighted": "agents.capture.classic.teams:WeightedTeam",
    "goals": "agents.capture.classic.teams:GoalsTeam",
    "astar": "agents.capture.classic.teams:AStarTeam",
    "qlearning": "agents.capture.classic.teams:QLearningTeam",
    "mdp": "agents.capture.classic.teams:MdpTeam",
    "particle": "agents.capture.classic.teams:HybridTeam+tracker=particle",
    "hybrid": "agents.capture.classic.teams:HybridTeam",
    "champion": "agents.capture.champion.team:Champion",
}

_SWITCH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


class Tracking(NamedTuple):
    """The options that every team takes."""

    tracker: Literal["exact", "particle"] = "exact"
    particles: int = 300


@dataclass(frozen=True)
class TeamSpec:
    """A team that is ready to be seated, any number of times."""

    name: str
    kind: type[Team]
    options: Any
    tracking: Tracking

    def create(self, seat: Seat, track: bool = False) -> Team:
        """With `track`, even a team that reads no belief keeps one."""
        tracker: Tracker = NoTracker()
        if track or self.kind.reads_belief:
            tracker = new_tracker(seat, self.tracking, self.kind.motion(seat, self.options))
        return self.kind(seat, tracker, self.options)


def new_tracker(seat: Seat, tracking: Tracking, motion: CSR | None = None) -> Tracker:
    if tracking.tracker == "exact":
        return ExactTracker(seat, motion)
    return ParticleTracker(seat, tracking.particles, motion)


def find_team(name: str) -> TeamSpec:
    base, given = split_options(name)
    if "+" in base:
        raise InputError(f"{name}: expected options as name+key=value")
    if base.lower() not in TEAMS:
        raise InputError(f"no team is called {base!r}; expected one of {', '.join(TEAMS)}, or file.py:Class")
    home, preset = split_options(TEAMS[base.lower()])
    module, _, class_name = home.partition(":")
    return specify(name, getattr(import_module(module), class_name), preset | given)


def without_unknown_options(name: str) -> str:
    """A team's name, less any options that one of ours has lost since that name was written down."""
    base, given = split_options(name)
    if base.lower() not in TEAMS:
        return name
    known = (*find_team(base).kind.Options._fields, *Tracking._fields)
    kept = [f"{key}={value}" for key, value in given.items() if key.lower() in known]
    return name if len(kept) == len(given) else "+".join([base, *kept])


def specify(name: str, kind: type[Team], options: Mapping[str, object]) -> TeamSpec:
    given = {key.lower(): str(value) for key, value in options.items()}
    try:
        require_known(given, (*kind.Options._fields, *Tracking._fields), "option")
        tracking = _read_options(Tracking, given)
        check_count("particles", tracking.particles, 1, 1_000_000)
        return TeamSpec(name, kind, kind.prepare(_read_options(kind.Options, given)), tracking)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _read_options(options: Any, given: dict[str, str]) -> Any:
    kinds = get_type_hints(options)
    return options(**{key: _read_value(key, text, kinds[key]) for key, text in given.items() if key in kinds})


def _read_value(key: str, text: str, kind: Any) -> Any:
    choices = _SWITCH if kind is bool else {choice: choice for choice in get_args(kind)}
    if choices:
        if text.lower() not in choices:
            raise InputError(f"{key} must be one of {', '.join(choices)}, not {text!r}")
        return choices[text.lower()]
    try:
        value = kind(text)
        if kind is str or (math.isfinite(value) and abs(value) < 2**62):
            return value
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{key} must be {'a whole number' if kind is int else 'a number'}, not {text!r}")
