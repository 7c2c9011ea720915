"""The contest team files in a folder, such as a class's submissions."""

import logging
import re
from pathlib import Path

from model.errors import InputError

_USUAL_NAMES = ("myteam.py", "my_team.py")
_FACTORY = re.compile(rb"\b(def\s+|import\s+)(createTeam|create_team)\b")


def team_files(folder: Path) -> list[Path]:
    """Its own files that have `createTeam`, and each subfolder's topmost `myTeam.py` or `my_team.py`."""
    teams, others = [], []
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
