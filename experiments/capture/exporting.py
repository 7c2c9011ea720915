"""A team file for a contest's engine. `contest` is the process that it talks to."""

import os
import re
import sys
from pathlib import Path
from string import Template
from typing import NamedTuple, Unpack

from agents.capture.contest.spelling import camel
from experiments.capture.contest import warm_up
from experiments.capture.entrants import enter
from experiments.capture.options import ExportOptions
from experiments.report.protection import writes_files
from experiments.report.storage import check_writable, save_text
from experiments.runner.plugins import is_plugin
from experiments.runner.settings import borrowed_settings
from model.io.text import FilePath
from model.support.options import documents, split_options, with_defaults

_TEMPLATE = Path(__file__).with_name("team_file.template")


class _Engine(NamedTuple):
    title: str
    file: str  # what it calls a team's file
    rules: str


_ENGINES = {
    "berkeley": _Engine("the UC Berkeley capture engine (http://ai.berkeley.edu)", "myTeam.py", "berkeley"),
    "upf": _Engine("the UPF capture engine (github.com/aig-upf/pacman-contest)", "my_team.py", "fixed"),
}


@writes_files
@documents(ExportOptions)
def export(team: str, out: FilePath | None = None, **keywords: Unpack[ExportOptions]) -> Path:
    """Write a team file for a contest's engine, and compile the team now so that the engine need not wait.

    team: A team's name, file.py:Class, or a contest's myTeam.py.
    out: The file to write. Default: what that engine calls a team's file.
    """
    options = with_defaults(keywords, ExportOptions)
    engine = options["engine"]
    target = _ENGINES[engine]
    path = check_writable(out or target.file, ".py")
    entrant = enter(team)
    rules = options["rules"] or target.rules
    with borrowed_settings():
        warm_up(entrant, rules)
    folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    settings = {
        "team": _with_absolute_paths(team),
        "rules": rules,
        "seed": options["seed"],
        "python": sys.executable,
        "path": list(map(os.path.abspath, folders)),
    }
    values = {key: ascii(value) for key, value in settings.items()}
    save_text(_template(engine).substitute(values, contest=target.title), path)
    return path


def _template(engine: str) -> Template:
    """It is written in UPF's spelling. Quoted text, such as the keys of requests, is the same in both."""
    text = _TEMPLATE.read_text(encoding="utf-8")
    if engine == "berkeley":
        text = re.sub(r'"[^"]*"|(\w+)', lambda match: camel(match[1]) if match[1] else match[0], text)
    return Template(text)


def _with_absolute_paths(team: str) -> str:
    """The engine runs in another folder."""
    base, options = split_options(team)
    if base.endswith(".py"):
        base = str(Path(base).absolute())
    elif is_plugin(base):
        file, _, class_name = base.rpartition(":")
        base = f"{Path(file).absolute()}:{class_name}"
    if "weights" in options and Path(options["weights"]).is_file():
        options["weights"] = str(Path(options["weights"]).absolute())
    return "+".join([base, *(f"{key}={value}" for key, value in options.items())])
