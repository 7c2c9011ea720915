"""A team as a command or a script names it: one of ours, or a user's class."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from agents.capture.custom import CustomTeam
from agents.capture.registry import TeamSpec, Tracking, find_team, specify, split_options
from agents.capture.team import Team
from experiments.runner.hosting import instantiate
from experiments.runner.plugins import Plugin, is_plugin
from model.capture.seat import Seat
from model.errors import InputError


@dataclass(frozen=True)
class UserTeam:
    """Its file runs only when a game starts, so that a failure to load is a forfeit like any other."""

    name: str
    plugin: Plugin
    tracking: Tracking = field(default_factory=Tracking)
    keywords: dict[str, str] = field(default_factory=dict)
    unreadable: str = ""  # why its file could not be read

    def create(self, seat: Seat, *, track: bool = False) -> Team:
        if self.unreadable:
            raise InputError(self.unreadable)
        kind = self.plugin.load()
        if issubclass(kind, Team):
            spec = replace(specify(self.name, kind, self.keywords), tracking=self.tracking)
        else:
            make = partial(instantiate, self.plugin.load("move"), **self.keywords)
            spec = TeamSpec(self.name, CustomTeam, (make,), self.tracking)
        return spec.create(seat, track=track)


Entrant = TeamSpec | UserTeam


def enter(team: str | type | Entrant) -> Entrant:
    if isinstance(team, Entrant):
        return team
    if isinstance(team, type):
        return UserTeam(team.__name__, Plugin.of(team))
    if not isinstance(team, str):
        raise InputError(f"expected a team's name, file.py:Class or a class, not {team!r}")
    base, given = split_options(team)
    if not is_plugin(base):
        return find_team(team)
    shared = {key: given.pop(key) for key in Tracking._fields if key in given}
    tracking = specify(team, Team, shared).tracking
    try:
        return UserTeam(team, Plugin.of(base), tracking, given)
    except InputError as error:
        if not Path(base.rpartition(":")[0]).is_file():
            raise
        return UserTeam(team, Plugin(base), unreadable=str(error))


def fingerprint(entrant: Entrant) -> str:
    """Changes with a user's class or a file of weights, so that two versions' results are never mixed."""
    if isinstance(entrant, UserTeam):
        return entrant.plugin.fingerprint
    options = [np.asarray(value).tolist() for value in entrant.options]
    return hashlib.sha256(repr(options).encode()).hexdigest()[:16]
