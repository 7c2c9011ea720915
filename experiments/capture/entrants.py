"""A team as a command or a script names it: one of ours, a user's class, or a contest team file."""

import logging
import os
import re
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from agents.capture.registry import TEAMS, TeamSpec, Tracking, find_team, specify
from agents.capture.team import Team
from agents.capture.views import CustomTeam
from experiments.runner.plugins import AgentSpec, Plugin, constructor, digest, is_plugin
from model.capture.seat import Seat
from model.errors import InputError
from model.io.text import read_text
from model.support.options import split_options

_USUAL_NAMES = ("myteam.py", "my_team.py")
_FACTORY = re.compile(rb"\b(def\s+|import\s+)(createTeam|create_team)\b")


@dataclass(frozen=True)
class UserTeam:
    """Its code first runs in `load`, so that in a tournament a failure to load is a forfeit."""

    plugin: Plugin
    tracking: Tracking = field(default_factory=Tracking)
    unreadable: str = ""  # why its file could not be read

    @property
    def name(self) -> str:
        return self.plugin.name

    @property
    def is_contest_file(self) -> bool:
        return not (self.plugin.given or self.plugin.class_name)

    def load(self) -> TeamSpec:
        plugin = self.plugin
        if self.unreadable:
            raise InputError(self.unreadable)
        if self.is_contest_file:
            from agents.capture.contest.team import ContestTeam, TeamFile

            file = TeamFile(plugin.file, plugin.source, plugin.options)
            return TeamSpec(self.name, ContestTeam, file, self.tracking)
        maker = plugin.load()
        options = {key: value for key, value in maker.keywords.items() if key not in Tracking._fields}
        if isinstance(maker.func, type) and issubclass(maker.func, Team):
            return replace(specify(self.name, maker.func, options), tracking=self.tracking)
        plugin.require(maker, "move")
        make = constructor(partial(maker.func, *maker.args, **options))
        return TeamSpec(self.name, CustomTeam, (make,), self.tracking)

    def create(self, seat: Seat) -> Team:
        return self.load().create(seat)


Entrant = TeamSpec | UserTeam


def enter(team: AgentSpec | Entrant) -> Entrant:
    if isinstance(team, Entrant):
        return team
    if not is_plugin(team):
        if not isinstance(team, str):
            raise InputError(f"expected a team's name, file.py:Class or a class, not {team!r}")
        if team not in TEAMS and os.path.isdir(team):
            raise InputError(
                f"{team}: is a folder; expected a team's file, such as {team_files(Path(team))[0]}"
            )
        return find_team(team)
    base, given = split_options(team) if isinstance(team, str) else ("", getattr(team, "keywords", {}))
    try:
        if base.endswith(".py"):
            return UserTeam(Plugin(str(team), base, "", read_text(base, max_megabytes=16), given))
        plugin = Plugin.of(team)
    except InputError as error:
        if not Path(base if base.endswith(".py") else base.rpartition(":")[0]).is_file():
            raise
        return UserTeam(Plugin(str(team)), unreadable=str(error))
    shared = {key: given[key] for key in Tracking._fields if key in given}
    return UserTeam(plugin, specify(plugin.name, Team, shared).tracking)


def plugins_of(*entrants: Entrant) -> list[Plugin]:
    return [entrant.plugin for entrant in entrants if isinstance(entrant, UserTeam)]


def fingerprint(entrant: Entrant) -> str:
    """Changes with a user's class or a file of weights, so that two versions' results are never mixed."""
    if isinstance(entrant, UserTeam):
        return entrant.plugin.fingerprint
    return digest([np.asarray(value).tolist() for value in entrant.options])


def team_files(folder: Path) -> list[Path]:
    """The contest teams in a folder, such as a class's submissions.

    Those are its own files that have `createTeam`, and each subfolder's topmost `myTeam.py` or `my_team.py`.
    """
    teams = []
    others = []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "__")):
            continue
        found = _topmost(entry) if entry.is_dir() else [entry] if _is_team(entry) else []
        teams += found
        others += [] if found else [entry.name]
    if not teams:
        raise InputError(f"{folder}: no team; expected files with createTeam, or folders with a myTeam.py")
    if others:
        logging.getLogger("pursuit").warning("%s: no team in %s", folder, ", ".join(others))
    return teams


def _is_team(file: Path) -> bool:
    """By its text, so that a team that is not valid Python is entered, and reported."""
    if file.suffix != ".py":
        return False
    return file.name.lower() in _USUAL_NAMES or _FACTORY.search(file.read_bytes()) is not None


def _topmost(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.rglob("*.py") if file.name.lower() in _USUAL_NAMES)
    depth = min((len(file.parts) for file in files), default=0)
    return [file for file in files if len(file.parts) == depth]
