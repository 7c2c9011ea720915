"""Team files, seated as teams."""

import pickle
import random
import sys
from textwrap import dedent

import pytest

from agents.capture.contest.spelling import camel
from agents.capture.contest.team import ContestTeam, TeamFile
from agents.capture.registry import find_team
from agents.capture.trackers import NoTracker
from experiments.capture.traces import describe
from model.capture.layouts import load_maze
from model.capture.referee import Referee
from model.capture.seat import Seat
from model.capture.state import ACTIONS, HIDDEN, POSITION, READING

MAZE = load_maze("cellar")

TEAM = """
def create_team(first_index, second_index, is_red, **options):
    return [Member(first_index), Member(second_index)]
"""
STANDING = "from capture_agents import CaptureAgent as Member\n" + TEAM


def seat(source, side=0, folder="."):
    return ContestTeam(Seat(MAZE, side), NoTracker(), TeamFile(f"{folder}/myTeam.py", dedent(source), {}))


def names_of(team):
    return vars(team._importer._modules["myTeam"])


def moves(team):
    """Play as red against `astar`. Yields before each of red's moves is played."""
    referee, blue = Referee(MAZE), find_team("astar").create(Seat(MAZE, 1))
    while not referee.over:
        action = (blue if referee.mover % 2 else team).act(referee.observation)
        if referee.mover % 2 == 0:
            yield referee, action
        referee.play(action)
    team.finish(referee.state)


SPY = """
from baseline_team import OffensiveReflexAgent
seen = []

class Member(OffensiveReflexAgent):
    def observation_function(self, state):
        seen.append(([state.get_agent_position(i) for i in range(4)], state.get_agent_distances()[:]))
        assert state.make_observation(self.index).get_agent_distances() == seen[-1][1]
        assert state.get_walls().count() == state.data.layout.deep_copy().walls.count()
        return state

    def choose_action(self, state):
        assert self.get_current_observation() is state is not self.get_previous_observation()
        action = OffensiveReflexAgent.choose_action(self, state)
        state.get_walls()[1][1] = True  # none of this may reach a later turn
        state.data.capsules.clear()
        state.get_agent_state(self.index).configuration.pos = (0, 0)
        return action

    def final(self, state):
        seen.append([state.get_agent_position(i) for i in range(4)])
"""


@pytest.mark.parametrize("spell", [str, camel])
def test_a_team_sees_its_observations_and_only_the_last_state_whole(spell):
    team, squares = seat(spell(SPY + TEAM)), dict(enumerate(MAZE.graph.labels)) | {HIDDEN: None}
    seen, hidden = names_of(team)["seen"], set()
    for referee, _ in moves(team):
        cells = referee.observation[POSITION : POSITION + 4].tolist()
        assert seen[-1] == ([squares[c] for c in cells], referee.observation[READING : READING + 4].tolist())
        hidden.add(HIDDEN in cells)
    assert hidden == {True, False}
    assert seen[-2:] == 2 * [[squares[cell] for cell in referee.state[POSITION : POSITION + 4]]]


@pytest.mark.parametrize(
    "source", ["from baselineTeam import createTeam", "from contest.baseline_team import create_team"]
)
def test_the_reflex_agents_value_moves_as_our_compiled_baseline_does(source):
    team, compiled = seat(source), find_team("baseline").create(Seat(MAZE, 0))
    for referee, action in moves(team):
        agent = team._agents[referee.mover // 2]
        state, other = agent.getCurrentObservation(), compiled.act(referee.observation)
        assert agent.evaluate(state, ACTIONS[action]) == agent.evaluate(state, ACTIONS[other])


def test_teams_share_no_globals_and_leave_no_modules_behind(tmp_path):
    files = {
        "agents/__init__.py": "from . import notes",  # the name of one of our packages
        "agents/notes.py": "import util\nkept = util.Counter()",
        "bare/inner.py": "from game import Directions",
        "elsewhere/extra.py": "from contest.util import nearestPoint",
        "util.py": "raise SystemExit('the engine beside the team must not be run')",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    source = f"""
import sys
sys.path.insert(0, {str(tmp_path / "elsewhere")!r})
import agents, bare.inner, extra, util
agents.notes.kept[bare.inner.Directions.STOP] += 1
util.added = getattr(util, "added", 0) + 1
found = agents.notes.kept, util.added, extra.nearestPoint((0.6, 0.4))
"""
    seat(STANDING)
    modules, path = dict(sys.modules), sys.path[:]
    for side in (0, 1):
        assert names_of(seat(source + STANDING, side, tmp_path))["found"] == ({"Stop": 1}, 1, (1, 0))
    assert (sys.modules, sys.path) == (modules, path)


def test_pickled_weights_name_the_engines_module():
    source = """
from __future__ import annotations
import dataclasses, pickle

@dataclasses.dataclass
class Weights:
    values: dict

weights = Weights(pickle.loads(b"cutil\\nCounter\\n)RVa\\nI2\\ns."))  # util.Counter(a=2)
saved = pickle.dumps(weights.values)
"""
    names = names_of(seat(source + STANDING))
    assert (names["weights"].values["a"], names["weights"].values["b"]) == (2, 0)
    with pytest.raises(ModuleNotFoundError, match="'util'"):
        pickle.loads(names["saved"])


def test_drawing_does_nothing_and_the_engine_itself_cannot_be_run():
    imports = "import graphicsUtils, contest.capture\nfrom game import *\ngraphicsUtils.circle((1, 1), 2)\n"
    names = names_of(seat(imports + STANDING))
    assert names["manhattanDistance"]((0, 0), (1, 2)) + names["contest"].capture.SIGHT_RANGE == 8
    with pytest.raises(NotImplementedError, match="Game runs the contest's own engine"):
        names["Game"]([], None, None)


WATCHER = """
from baseline_team import OffensiveReflexAgent
seen, foreseen = [], []

def changes(data):
    assert (data._lose, data._eaten) == (False, [False] * 4)
    return data._food_eaten, data._food_added, data._capsule_eaten

class Member(OffensiveReflexAgent):
    def choose_action(self, state):
        action = OffensiveReflexAgent.choose_action(self, state)
        seen.append(changes(state.deep_copy().data))
        foreseen.append(changes(state.generate_successor(self.index, action).data))
        return action
"""


@pytest.mark.parametrize("spell", [str, camel])
def test_a_state_says_what_the_last_move_ate_and_dropped(spell):
    random.seed(1)
    maze, kinds = load_maze("random:3"), set()
    file = TeamFile("myTeam.py", spell(WATCHER + TEAM), {})
    red, blue = ContestTeam(Seat(maze, 0), NoTracker(), file), find_team("baseline").create(Seat(maze, 1))
    referee, names, truth = Referee(maze), names_of(red), (None, None, None)
    while not referee.over:
        before, side = referee.state.copy(), referee.mover % 2
        referee.play((red, blue)[side].act(referee.observation))
        assert side or names["seen"][-1] == truth
        effect = describe(maze, before, referee.state)
        capsules = [
            each for each in describe(maze, before, before)["capsules"] if each not in effect["capsules"]
        ]
        eaten, added, capsule = (
            [*map(tuple, each)] for each in (effect["food_removed"], effect["food_added"], capsules)
        )
        truth = eaten[0] if eaten else None, added or None, capsule[0] if capsule else None
        assert side or names["foreseen"][-1] == truth
        kinds |= {kind for kind, change in enumerate(truth) if change}
    assert kinds == {0, 1, 2}
