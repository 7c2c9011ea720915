"""What a team finds in the engine's modules, against the referee and closed forms."""

import collections
import copy
import random

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.capture.contest import util
from agents.capture.contest.data import Items, Lookups, read_data
from agents.capture.contest.distances import Distancer
from agents.capture.contest.grids import Grid, reconstitute_grid
from agents.capture.contest.layout import Layout
from agents.capture.contest.movement import Actions, AgentState, Configuration, Directions
from agents.capture.contest.state import AgentRules, GameState, holding
from agents.capture.contest.util import Counter, PriorityQueue, PriorityQueueWithFunction, Queue, Stack
from agents.capture.views import View, World
from model.capture.seat import Seat
from model.capture.state import ACTIONS, MOVES_LEFT, RED
from tests.model.capture.games import games, roam

ROWS = [
    "%%%%%%%%%%%%%%%%%%",
    "%1 ....o .o.... 2%",
    "%3%%%%%%%%%%%%%%4%",
    "%%%%%%%%%%%%%%%%%%",
]


def start():
    state = GameState()
    state.initialize(Layout(ROWS), 4)
    return state


def walk(state, agent, action, times):
    for _ in range(times):
        state = state.generateSuccessor(agent, action)
    return state


def facts(state):
    agents = [state.getAgentState(index) for index in range(4)]
    return (
        [(a.getPosition(), a.getDirection(), a.isPacman, a.scaredTimer, a.numCarrying) for a in agents],
        [a.num_returned for a in agents],
        (state.getBlueFood().asList(), state.getRedFood().as_list(), state.getScore(), state.data.timeleft),
        (sorted(state.getBlueCapsules()), sorted(state.get_red_capsules())),
    )


@settings(max_examples=25)
@given(games())
def test_successors_and_moves_played_in_parts_follow_the_game(game):
    maze, rules, seed = game
    world, state = World(Seat(maze, RED, rules)), None
    for referee, action in roam(maze, rules, seed, moves=200):
        if state is None:
            state = holding(read_data(referee.state, Items(Lookups(maze, referee.board), referee.state)), [])
        view = View(world, referee.state, None, agent=0)
        expected = (
            list(zip(view.positions, view.headings, view.pacman, view.scared, view.carrying, strict=True)),
            list(view.returned),
            (view.food, view.defended_food, view.score, view.moves_left),
            (view.capsules, view.defended_capsules),
        )
        assert tuple(state.getLegalActions(referee.mover)) == View(world, referee.state, None).legal
        assert not state.isOver()
        before, state = state, state.generateSuccessor(referee.mover, ACTIONS[action])
        assert facts(before) == expected
        AgentRules.applyAction(before, ACTIONS[action], referee.mover)
        AgentRules.checkDeath(before, referee.mover)
        AgentRules.decrementTimer(before.getAgentState(referee.mover))
        before.data.score += state.data.scoreChange
        before.data.timeleft -= 1
        assert facts(before) == facts(state)
    assert state.isOver() or referee.state[MOVES_LEFT] == 0


def test_positions_are_whole_until_an_agent_moves_and_again_when_it_dies():
    state = start()
    assert repr(state.getAgentState(0).getPosition()) == "(1, 2)"
    state = walk(state, 0, "East", 8)
    assert repr((state.getAgentState(0).getPosition(), state.getAgentPosition(0))) == "((9.0, 2.0), (9, 2))"
    state.data.capsules.clear()
    assert repr(walk(state, 1, "West", 7).getAgentState(0).getPosition()) == "(1, 2)"


def test_a_hidden_opponent_cannot_move_until_the_team_places_it():
    seen = walk(start(), 0, "East", 8).makeObservation(0)
    assert [seen.getAgentPosition(index) for index in range(4)] == [(9, 2), None, (1, 1), None]
    for ask in (lambda: seen.getLegalActions(1), lambda: seen.generateSuccessor(1, "Stop")):
        with pytest.raises(AttributeError, match="agent 1 is not in sight"):
            ask()
    seen.data.agentStates[1] = AgentState(Configuration((10, 2), Directions.STOP), False)
    assert repr(seen.generateSuccessor(0, "Stop").getAgentState(1).getPosition()) == "(10, 2)"
    assert seen.generateSuccessor(1, "West").getAgentPosition(0) == (1, 2)
    seen.getAgentState(1).scared_timer = 5
    assert seen.generateSuccessor(1, "West").getAgentPosition(0) == (9, 2)


def test_changes_to_food_and_walls_count_in_that_state_and_its_successors_only():
    original = walk(start(), 0, "East", 7)
    for changed in (original.deepCopy(), copy.deepcopy(original)):
        changed.data.food[9][2] = False
        changed.getWalls()[7][2] = True
        changed.getBlueFood()[11][2] = False  # a grid of the team's own
        assert changed.getLegalActions(0) == ["East", "Stop"]
        after = changed.generateSuccessor(0, "East")
        assert (after.getAgentState(0).numCarrying, after.getBlueFood().count()) == (0, 4)
        assert changed != original
    assert original.getLegalActions(0) == ["East", "West", "Stop"]
    assert original.generateSuccessor(0, "East").getAgentState(0).numCarrying == 1


def test_equal_states_are_one_key():
    there_and_back = [walk(walk(start(), 0, "East", steps), 0, "West", steps) for steps in (1, 2)]
    assert len({*there_and_back, start()}) == 2
    assert str(start()).splitlines()[1] == "%G ....o .o.... G%"


def test_keywords_are_spelt_like_their_method():
    state = start()
    assert state.getLegalActions(agentIndex=1) == state.get_legal_actions(agent_index=1)
    assert Grid(1, 2, initialValue=True) == Grid(1, 2, initial_value=True) != Grid(1, 2)
    with pytest.raises(ValueError, match="agent 0 cannot play 'West'"):
        state.generateSuccessor(agentIndex=0, action="West")


@settings(max_examples=15)
@given(games())
def test_maze_distances_are_shortest_paths(game):
    maze = game[0]
    distancer = Distancer(Layout(maze.rows))
    distancer.getMazeDistances()
    steps = dict(nx.all_pairs_shortest_path_length(maze.graph.to_networkx()))
    for (a, b), distance in distancer._distances.items():
        assert distancer.getDistance(tuple(map(float, a)), b) == distance == steps[a].get(b, 2**63 - 1)
    assert len(distancer._distances) == len(maze) ** 2


def test_distances_between_squares_and_to_walls():
    distancer = Distancer(Layout(ROWS))
    assert distancer.getDistance((1, 1), (16, 1)) == 15
    distancer.getMazeDistances()
    assert (distancer.getDistance((1, 1), (16, 1)), distancer.getDistance((1, 1), (8.5, 2))) == (17, 8.5)
    with pytest.raises(ValueError, match="not floor"):
        distancer.getDistance((1, 1), (2, 1))


@given(st.integers(1, 12), st.integers(1, 12), st.randoms())
def test_a_grid_survives_packing(width, height, rng):
    grid = Grid(width, height)
    marked = sorted({(rng.randrange(width), rng.randrange(height)) for _ in range(20)})
    for x, y in marked:
        grid[x][y] = True
    assert reconstitute_grid(grid.packBits()).asList() == marked
    assert grid.count(False) == len(grid.asList(False)) == width * height - len(marked)


def test_directions():
    assert (Directions.LEFT["North"], Directions.RIGHT["North"]) == ("West", "East")
    for action in ACTIONS:
        east, north = Actions.directionToVector(action)
        assert Actions.vectorToDirection((-east, -north)) == Actions.reverseDirection(action)
    assert Actions.getLegalNeighbors((1.0, 2.0), start().getWalls()) == [(1, 1), (2, 2), (1, 2)]


def emptied(container):
    return "".join(iter(lambda: "" if container.isEmpty() else container.pop(), ""))


def test_the_order_of_containers():
    for container, order in ((Stack(), "cab"), (Queue(), "bac"), (PriorityQueueWithFunction(ord), "abc")):
        for letter in "bac":
            container.push(letter)
        assert emptied(container) == order
    queue = PriorityQueue()
    for letter, priority in zip("abcadc", (3, 1, 2, 1, 1, 9), strict=True):
        queue.update(letter, priority)
    assert emptied(queue) == "abdc"


def test_a_counter_is_a_sparse_vector():
    a, b = Counter(x=1, y=3), Counter(y=2, z=5)
    assert (a * b, a + b, a - b) == (6, {"x": 1, "y": 5, "z": 5}, {"x": 1, "y": 1, "z": -5})
    assert (a["w"], a.argMax(), a.sortedKeys(), Counter().argMax()) == (0, "y", ["y", "x", "w"], None)
    a.incrementAll("xv", 2)
    assert util.normalize(a) == {"x": 3 / 8, "y": 3 / 8, "w": 0, "v": 2 / 8}


def test_samples_follow_their_weights(monkeypatch):
    monkeypatch.setattr(util, "random", random.Random(0))
    for draws in (
        util.n_sample([1, 0, 3], "abc", 2000),
        [util.sample(Counter(c=3, b=0, a=1)) for _ in range(2000)],
        [util.choose_from_distribution([(0.25, "a"), (0.75, "c")]) for _ in range(2000)],
    ):
        assert collections.Counter(draws) == pytest.approx({"a": 500, "c": 1500}, abs=70)
