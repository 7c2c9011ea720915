"""Exported files, played in a stand-in for the contest's engine that has only its documented calls."""

import re
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from agents.capture.registry import find_team
from experiments.capture.game import derive_seed
from model.capture.generator import random_maze
from model.capture.referee import Referee
from model.capture.seat import Seat
from model.capture.state import (
    ACTIONS,
    CAPSULE,
    CARRYING,
    DOT,
    HEADING,
    HIDDEN,
    ITEM,
    MOVES_LEFT,
    PACMAN,
    POSITION,
    READING,
    RETURNED,
    SCARED,
    SCORE,
)

MOVES = 400


class CaptureAgent:
    def __init__(self, index):
        self.index = index

    def getAction(self, observation):
        return self.chooseAction(observation)


def engine_state(maze, state):
    state, squares = state.tolist(), [tuple(square) for square in maze.squares.tolist()]

    def grid(marked):
        return SimpleNamespace(width=maze.width, height=maze.height, asList=lambda: list(marked))

    def holding(item, cells=range(len(maze))):  # noqa: B008
        return [squares[cell] for cell in cells if state[ITEM + cell] == item]

    def agent(index):
        return SimpleNamespace(
            isPacman=bool(state[PACMAN + index]),
            scaredTimer=state[SCARED + index],
            numCarrying=state[CARRYING + index],
            numReturned=state[RETURNED + index],
            getDirection=lambda: ACTIONS[state[HEADING + index]],
        )

    def position(index):
        cell = state[POSITION + index]
        return None if cell == HIDDEN else tuple(map(float, squares[cell]))

    walls = {(x, y) for x in range(maze.width) for y in range(maze.height)}.difference(squares)
    return SimpleNamespace(
        data=SimpleNamespace(timeleft=state[MOVES_LEFT]),
        isOnRedTeam=lambda index: index % 2 == 0,
        getWalls=lambda: grid(walls),
        getRedFood=lambda: grid(holding(DOT, range(maze.red_cells))),
        getBlueFood=lambda: grid(holding(DOT, range(maze.red_cells, len(maze)))),
        getCapsules=lambda: holding(CAPSULE),
        getScore=lambda: state[SCORE],
        getInitialAgentPosition=lambda index: squares[maze.starts[index]],
        getAgentPosition=position,
        getAgentState=agent,
        getAgentDistances=lambda: state[READING : READING + 4],
    )


def snake(name):
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def respelt(thing, spell):
    """The stand-in, with only this dialect's names."""
    if isinstance(thing, SimpleNamespace):
        return SimpleNamespace(**{spell(name): respelt(part, spell) for name, part in vars(thing).items()})
    return (lambda *arguments: respelt(thing(*arguments), spell)) if callable(thing) else thing


@pytest.mark.parametrize(
    ("name", "side", "engine", "file", "rules"),
    [
        ("champion", 0, "berkeley", "myTeam.py", "berkeley"),
        ("baseline", 1, "upf", "my_team.py", "fixed"),
        ("baseline", 1, None, Path(__file__).parent / "exported" / "released.txt", "berkeley"),
    ],
)
def test_an_exported_team_makes_the_moves_that_it_makes_here(
    pursuit, monkeypatch, name, side, engine, file, rules
):
    if engine:
        assert pursuit("capture", "export", name, "--engine", engine, "--seed", 5).status == 0
    else:  # as the first release wrote it
        monkeypatch.setitem(sys.modules, "captureAgents", SimpleNamespace(CaptureAgent=CaptureAgent))
    spell, names = snake if engine == "upf" else str, runpy.run_path(str(file))
    assert names["RULES"] == rules
    agents = names[spell("createTeam")](side, side + 2, side == 0)

    def call(agent, method, state):
        return getattr(agent, spell(method))(respelt(engine_state(maze, state), spell))

    for game in range(2):  # the engine uses its agents again
        maze = random_maze(game)
        referee = Referee(maze, rules, MOVES)
        ours = find_team(name).create(Seat(maze, side, rules, MOVES, derive_seed(5, game)))
        theirs = find_team("weighted").create(Seat(maze, 1 - side, rules, MOVES))
        for agent in agents:
            call(agent, "registerInitialState", referee.state)
        while not referee.over:
            action = (ours if referee.mover % 2 == side else theirs).act(referee.observation)
            if referee.mover % 2 == side:
                assert call(agents[referee.mover // 2], "getAction", referee.observation) == ACTIONS[action]
            referee.play(action)
        for agent in agents if engine else ():
            call(agent, "final", referee.state)


def test_a_team_that_was_exported_with_options_since_removed_still_plays(pursuit, monkeypatch):
    assert pursuit("capture", "export", "champion+horizon=9").status == 0
    file = Path("myTeam.py")
    file.write_text(file.read_text().replace("champion+horizon=9", "champion+lock=off+horizon=9+kill=3"))
    with open("messages.txt", "w") as messages:
        monkeypatch.setattr(subprocess, "Popen", partial(subprocess.Popen, stderr=messages))
        agent = runpy.run_path(str(file))["createTeam"](0, 2, True)[0]
    maze = random_maze(1)
    agent.registerInitialState(engine_state(maze, maze.initial_state()))
    assert agent.getAction(engine_state(maze, maze.initial_state())) in ACTIONS
    assert "plays as champion+horizon=9\n" in Path("messages.txt").read_text()


LATE_KERNEL = """
import numba
from helper import STAY

@numba.njit
def double(number):
    return 2 * number

class Late:
    def __init__(self, world, rng):
        self.compiled = bool(double.signatures)

    def move(self, view):
        if view.moves_left < 1000:
            double(1)
        return STAY if self.compiled else next(action for action in view.legal)
"""


def test_a_users_team_keeps_its_pythonpath_and_its_kernels_are_compiled_ahead(pursuit, monkeypatch, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "helper.py").write_text("STAY = 'Stop'")
    (tmp_path / "late.py").write_text(LATE_KERNEL)
    with monkeypatch.context() as exporting:
        exporting.setenv("PYTHONPATH", "library")
        exporting.syspath_prepend(tmp_path / "library")
        assert pursuit("capture", "export", "late.py:Late").status == 0
        sys.modules.pop("helper", None)
    monkeypatch.chdir(tmp_path.parent)
    agent = runpy.run_path(str(tmp_path / "myTeam.py"))["createTeam"](0, 2, True)[0]
    maze = random_maze(1)
    agent.registerInitialState(engine_state(maze, maze.initial_state()))
    assert agent.getAction(engine_state(maze, maze.initial_state())) == "Stop"


NOTHING_LEFT_TO_COMPILE = """
import gc
from numba.core.dispatcher import Dispatcher
from agents.capture.registry import TEAMS
from experiments import capture

def compiled():
    kernels = [found for found in gc.get_objects() if issubclass(type(found), Dispatcher)]
    return sorted(kernel.py_func.__name__ for kernel in kernels for _ in kernel.signatures)

for team in reversed(TEAMS):
    capture.export(team)
    before = compiled()
    for layout in ("random:1", "gates"):
        capture.play(team, team, layout, rules="berkeley")
    assert compiled() == before != [], team
"""


def test_nothing_is_left_to_compile_while_the_engines_clock_runs(tmp_path):
    subprocess.run([sys.executable, "-c", NOTHING_LEFT_TO_COMPILE], cwd=tmp_path, check=True)


def test_a_students_own_file_is_not_overwritten(pursuit, tmp_path):
    own = tmp_path / "myTeam.py"
    own.write_text("# three weeks of work\n")
    outcome = pursuit("capture", "export", "baseline")
    assert (outcome.status, own.read_text()) == (2, "# three weeks of work\n")
    assert "--overwrite" in outcome.err
    assert pursuit("capture", "export", "baseline", "--overwrite").status == 0
    assert pursuit("capture", "export", "random").status == 0
    assert "TEAM = 'random'" in own.read_text()


def test_an_unknown_team_writes_nothing(pursuit, tmp_path):
    outcome = pursuit("capture", "export", "champoin")
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert "champion" in outcome.err
