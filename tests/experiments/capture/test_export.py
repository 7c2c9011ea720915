"""Exported files, played in a stand-in for the contest's engine that has only its documented calls."""

import runpy
import subprocess
import sys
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


@pytest.mark.parametrize(("name", "side"), [("champion", 0), ("baseline", 1)])
def test_an_exported_team_makes_the_moves_that_it_makes_here(pursuit, monkeypatch, name, side):
    assert pursuit("capture", "export", name, "--out", "myTeam.py", "--seed", 5).status == 0
    monkeypatch.setitem(sys.modules, "captureAgents", SimpleNamespace(CaptureAgent=CaptureAgent))
    agents = runpy.run_path("myTeam.py")["createTeam"](side, side + 2, side == 0)
    for game in range(2):  # the engine uses its agents again
        maze = random_maze(game)
        referee = Referee(maze, "berkeley", MOVES)
        ours = find_team(name).create(Seat(maze, side, "berkeley", MOVES, derive_seed(5, game)))
        theirs = find_team("weighted").create(Seat(maze, 1 - side, "berkeley", MOVES))
        for agent in agents:
            agent.registerInitialState(engine_state(maze, referee.state))
        while not referee.over:
            action = (ours if referee.mover % 2 == side else theirs).act(referee.observation)
            if referee.mover % 2 == side:
                seen = engine_state(maze, referee.observation)
                assert agents[referee.mover // 2].chooseAction(seen) == ACTIONS[action]
            referee.play(action)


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
    assert pursuit("capture", "export", "baseline", "--force").status == 0
    assert pursuit("capture", "export", "random").status == 0
    assert "TEAM = 'random'" in own.read_text()


def test_an_unknown_team_writes_nothing(pursuit, tmp_path):
    outcome = pursuit("capture", "export", "champoin")
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert "champion" in outcome.err
