"""Every `pursuit` or `python -m experiments…` command in the docs' ```sh blocks runs, at a small size."""

import io
import re
import shlex
import shutil
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from tests.test_docs import PAGES, ROOT

BLOCK = re.compile(r"^```sh\n(.*?)^```", re.M | re.S)
OURS = re.compile(r"\s*(?:\$ )?(?:pursuit|python3? -m (experiments[.\w]*)) (.*)")

_STUDY = {"--nodes": 12, "--graphs": 1, "--games": 10, "--workers": 1}
# The most that each option may be. A command that is not listed runs as it is written.
SMALL = {
    "chase run": _STUDY,
    "chase sweep": _STUDY,
    "chase cross": _STUDY,
    "chase drone": _STUDY,
    "chase play": {"--nodes": 12, "--workers": 1},
    "capture play": {"--games": 2, "--moves": 40, "--workers": 1},
    "capture tournament": {"--layouts": 1, "--moves": 40, "--workers": 1},
    "capture train": {"--games": 2, "--test-mazes": 1},
    "capture trackers": {"--games": 1},
    "evacuate compare": {"--scenarios": 2, "--vertices": 20, "--sites": 5, "--workers": 1},
    "particles": {"--games": 2, "--rounds": 5},
    "search": {"--budget": 20},
}
# The word of a `pursuit` line that a module's name replaces, where SMALL needs it.
STANDS_FOR = {
    "experiments.chase": ["chase"],
    "experiments.capture": ["capture"],
    "experiments.evacuation": ["evacuate"],
    "experiments.search": ["search"],
}
# These describe generated rings, for which `--graph` stands in.
_OF_RINGS = ("--nodes", "--graphs")
# A command with one of these options cannot run in a test. Only the names of its options are checked.
NOT_RUN = {"--scheduler": "it needs a Dask cluster"}
# Files that the docs take the reader to have, and the examples that stand in for them.
READERS_FILES = {"submissions/first/myTeam.py": "examples/myTeam.py"}


def commands(text):
    """Each one's module, or None for `pursuit`, and its words. Other programs' lines are passed over."""
    lines = "".join(BLOCK.findall(text)).replace("\\\n", " ").splitlines()
    return [(found[1], shlex.split(found[2], comments=True)) for found in map(OURS.match, lines) if found]


def shrunk(module, words):
    """Add each limit that the command lacks, and lower each number that is above its limit."""
    named = [*STANDS_FOR.get(module, []), *words]
    words = list(words)
    for option, most in (SMALL.get(" ".join(named[:2])) or SMALL.get(named[0], {})).items():
        if option in words:
            value = words.index(option) + 1
            if words[value].isdigit():
                words[value] = str(min(int(words[value]), most))
        elif not (option in _OF_RINGS and "--graph" in words):
            words += [option, str(most)]
    return words


def test_commands_are_found_and_shrunk():
    text = (
        "```sh\nmake test\npursuit capture tournament --layouts 20 fixed \\\n  --moves 8  # it's short\n```\n"
    )
    text += (
        "```sh\npython -m benchmarks\npython -m experiments.capture trackers\npython -m experiments x\n```\n"
    )
    assert [(module, shlex.join(shrunk(module, words))) for module, words in commands(text)] == [
        (None, "capture tournament --layouts 1 fixed --moves 8 --workers 1"),
        ("experiments.capture", "trackers --games 1"),
        ("experiments", "x"),
    ]
    assert any(commands(page.read_text("utf-8")) for page in PAGES)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_page_s_commands_run(page, pursuit, tmp_path, monkeypatch):
    """They run in order in one folder, beside a copy of examples/, so one may read what another wrote."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for file, example in READERS_FILES.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / example, tmp_path / file)
    monkeypatch.setattr(sys, "stdin", io.StringIO())  # a human player who types nothing
    for module, written in commands(page.read_text("utf-8")):
        runs = not NOT_RUN.keys() & written
        words = shrunk(module, written) if runs else [*written, "--help"]
        line = shlex.join([module or "pursuit", *words])
        status, _, errors = pursuit(*words, module=module)
        assert status == 0, f"{line}\n{errors}"
        for option, file in pairwise(words if runs else []):
            if option in ("--out", "--plot", "--map"):
                assert Path(file).exists(), f"{line} did not write {file}"
