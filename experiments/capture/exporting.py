"""A team file for the UC Berkeley contest engine. `contest` is the process that it talks to."""

import sys
from pathlib import Path
from string import Template

from agents.capture.registry import split_options
from experiments.capture.entrants import enter
from experiments.capture.game import compile_ahead
from experiments.output.protection import overwriting
from experiments.output.storage import check_writable, save_text
from experiments.runner.plugins import is_plugin
from model.capture.layouts import load_maze
from model.capture.maze import check_rules
from model.capture.seat import Seat
from model.capture.state import RED
from model.io.text import FilePath

_TEMPLATE = Path(__file__).with_name("team_file.template")


def export(
    team: str, out: FilePath = "myTeam.py", *, rules: str = "berkeley", seed: int = 0, force: bool = False
) -> Path:
    """Write the file, and compile the team now so that the engine need not wait for it.

    An earlier export at `out` is replaced. Any other file, such as a student's own team, needs `force`.
    """
    with overwriting(force, [team]):
        path = check_writable(out, ".py")
    entrant, rules = enter(team), check_rules(rules)
    compile_ahead(entrant)
    entrant.create(Seat(load_maze("random:0"), RED, rules))  # a user's class that cannot load fails here
    settings = {"team": _with_absolute_paths(team), "rules": rules, "seed": seed, "python": sys.executable}
    text = Template(_TEMPLATE.read_text()).substitute({key: ascii(value) for key, value in settings.items()})
    with overwriting(force):
        save_text(text, path)
    return path


def _with_absolute_paths(team: str) -> str:
    """The engine runs in another folder."""
    base, options = split_options(team)
    if is_plugin(base):
        file, _, class_name = base.rpartition(":")
        base = f"{Path(file).absolute()}:{class_name}"
    if "weights" in options and Path(options["weights"]).is_file():
        options["weights"] = str(Path(options["weights"]).absolute())
    return "+".join([base, *(f"{key}={value}" for key, value in options.items())])
