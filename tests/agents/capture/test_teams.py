import json
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

from agents.capture.classic.learner import FEATURES, read_weights
from agents.capture.classic.routes import NO_PATH, Router
from agents.capture.classic.situation import Situation
from agents.capture.classic.terrain import Terrain
from agents.capture.registry import find_team
from agents.capture.views import View, World
from model.capture.generator import random_maze
from model.capture.layouts import parse_layout
from model.capture.maze import WALL
from model.capture.referee import Referee
from model.capture.seat import Seat
from model.capture.state import (
    ACTIONS,
    CARRYING,
    EAST,
    HIDDEN,
    MOVER,
    POSITION,
    RED,
    REVERSE,
    SCARED,
    SCORE,
    STOP,
    WEST,
)
from model.errors import InputError
from tests.model.capture.games import games, roam
from tests.model.capture.test_rules import place

CLASSIC = ("nearest", "tour", "weighted", "goals", "astar", "qlearning", "mdp", "particle", "hybrid")
SHAPED = ("hybrid+shaping=distance", "hybrid+shaping=boundary")


def score(red, blue, maze, seed=0, rules="fixed", moves=1200):
    teams = [
        find_team(name).create(Seat(maze, side, rules, moves, seed)) for side, name in enumerate((red, blue))
    ]
    referee = Referee(maze, rules, moves, seed)
    while not referee.over:
        referee.play(teams[referee.mover % 2].act(referee.observation))
    return referee.state[SCORE]


def baseline_choices(world, view):
    """The contest's baseline, written out plainly."""
    agent = view.agent

    def value(action):
        after = view.after(action)

        def nearest(squares):
            return min((d for s in squares if (d := world.distance(after.position, s)) < np.inf), default=0)

        if len(view.food) <= 2:
            return -nearest([world.starts[agent]])
        if agent < 2:
            return -100 * len(after.food) - nearest(after.food)
        invaders = [after.positions[o] for o in world.opponents if after.pacman[o] and after.positions[o]]
        turns_back = action == ACTIONS[REVERSE[ACTIONS.index(view.headings[agent])]]
        guards = 100 * (not after.pacman[agent]) - 1000 * len(invaders) - 10 * nearest(invaders)
        return guards - 100 * (action == "Stop") - 2 * turns_back

    values = {action: value(action) for action in view.legal}
    best = [action for action in view.legal if values[action] == max(values.values())]
    return best[:1] if len(view.food) <= 2 else best


@settings(max_examples=25)
@given(games())
def test_baseline_picks_among_the_best(game):
    maze, rules, seed = game
    seats = [Seat(maze, side, rules) for side in range(2)]
    teams, worlds = [find_team("baseline").create(seat) for seat in seats], [World(seat) for seat in seats]
    for referee, _ in roam(maze, rules, seed, moves=120):
        side = referee.mover % 2
        choices = baseline_choices(worlds[side], View(worlds[side], referee.observation, None))
        assert ACTIONS[teams[side].act(referee.observation)] in choices


@pytest.mark.parametrize(("name", "choices"), [("random", 5), ("baseline", 4)])
def test_ties_are_broken_uniformly(name, choices):
    maze = parse_layout("%%%%%%%%%%\n%1    ...%\n% 3    24%\n%        %\n%%%%%%%%%%")
    team = find_team(name).create(Seat(maze, RED))
    counts = Counter(team.act(maze.initial_state(first=2)) for _ in range(500 * choices))
    assert len(counts) == choices
    assert all(430 < count < 570 for count in counts.values())


@pytest.mark.parametrize("name", CLASSIC + SHAPED)
@settings(max_examples=12)
@given(games())
def test_every_team_plays_legally_on_any_maze(name, game):
    maze, rules, seed = game
    assert abs(score(name, name, maze, seed, rules, moves=200)) <= str(maze).count(".")


@pytest.mark.parametrize("name", CLASSIC + SHAPED)
def test_every_team_beats_baseline_in_both_colours(name):
    mazes = [random_maze(700_000 + index) for index in range(5)]
    wins = sum(
        int(score(name, "baseline", maze) > 0) + int(score("baseline", name, maze) < 0) for maze in mazes
    )
    assert wins >= 7


@given(games())
def test_routes_are_as_cheap_as_dijkstras(game):
    maze, _, seed = game
    rng = np.random.default_rng(seed)
    toll = rng.choice([0, 0, 0, 3, 20, np.inf], len(maze))
    start, *goals = rng.choice(len(maze), 3, replace=False).tolist()
    backward = nx.empty_graph(len(maze), nx.DiGraph)
    edges = [*maze.graph.edges.tolist(), *maze.graph.edges[:, ::-1].tolist()]
    backward.add_weighted_edges_from((b, a, 1 + toll[b]) for a, b in edges if toll[b] < np.inf)
    cost = nx.multi_source_dijkstra_path_length(backward, goals)
    action = Router(maze.board()).toward(start, np.array(goals), toll)
    assert (action == NO_PATH) == (start not in cost)
    if action != NO_PATH:
        cell = maze.next_cell[start, action]
        assert cost[start] == 1 + toll[cell] + cost[cell]


def test_a_route_through_two_dots_may_pass_up_the_nearest():
    maze = parse_layout("%%%%%%%%%%%%%%\n%13.    ..24 %\n%%%%%%%%%%%%%%")
    cell, dots = maze.cell_at[5, 1], maze.cell_at[[3, 8, 9], 1].astype(np.int64)
    router = Router(maze.board())
    assert [router.toward(int(cell), dots, visits=visits) for visits in (1, 2)] == [WEST, EAST]


@given(games())
def test_dead_ends_are_what_lies_outside_the_two_core(game):
    maze = game[0]
    graph = maze.graph.to_networkx()
    core = set(nx.k_core(graph, 2))
    depth = nx.multi_source_dijkstra_path_length(graph, core) if core else {}
    expected = [depth.get((x, y), 0) * (2 * x >= maze.width) for x, y in maze.graph.labels]
    assert Terrain(maze, RED).dead_end.tolist() == expected


YARD = """
%%%%%%%%%%%%%%%%%%%%
%1                2%
%3%%%%%%%% %%%%%% 4%
%   ......     ....%
%%%%%%%%%%%%%%%%%%%%
"""


def test_a_ghost_that_is_thirty_percent_there_costs_thirty_percent():
    maze = parse_layout(YARD)
    state, belief = place(maze, {0: (10, 1)}), np.zeros((2, len(maze)))
    belief[0, maze.cell_at[[13, 18], [1, 3]]], belief[1, maze.starts[3]] = (0.3, 0.7), 1
    state[[POSITION + 1, POSITION + 3]] = HIDDEN
    now = Situation(maze.board(), Terrain(maze, RED), state, belief)
    assert (now.ghost_near, now.threat[maze.cell_at[12, 1]]) == pytest.approx((0.3, 0.3))


def choice(name, squares, mover, entries):
    maze = parse_layout(YARD)
    team, state = find_team(name).create(Seat(maze, RED)), place(maze, squares)
    for index, value in entries.items():
        state[index] = value
    state[MOVER] = mover
    team.tracker.belief[:] = np.arange(len(maze)) == state[[POSITION + 1, POSITION + 3], None]
    return team.choose(state)


@pytest.mark.parametrize("name", ["tour", "weighted", "goals", "astar", "qlearning", "hybrid"])
def test_a_laden_attacker_runs_from_a_ghost_but_not_from_a_scared_one(name):
    squares = {0: (12, 1), 1: (14, 1)}
    assert choice(name, squares, 0, {CARRYING: 1}) == WEST
    assert choice(name, squares, 0, {SCARED + 1: 30, SCARED + 3: 30}) == EAST


@pytest.mark.parametrize("name", ["goals", "astar"])
@pytest.mark.parametrize(("x", "timer", "action"), [(5, 0, EAST), (5, 9, WEST), (6, 9, STOP), (8, 9, EAST)])
def test_defenders_chase_or_shadow_at_two_steps(name, x, timer, action):
    assert choice(name, {2: (4, 3), 1: (x, 3)}, 2, {SCARED + 2: timer}) == action


@pytest.mark.parametrize("shaping", ["distance", "boundary", "decay"])
def test_the_window_satisfies_bellmans_equation(shaping):
    maze = random_maze(1)
    team = find_team(f"mdp+shaping={shaping}+window=9").create(Seat(maze, RED, moves=600))
    for referee, action in roam(maze, "fixed", 0, moves=600):
        if referee.mover % 2 == RED:
            chosen = team.act(referee.observation)
            team.tracker.acted(action)
            window, cell = team.players[referee.mover // 2].window, referee.state[POSITION + referee.mover]
            assert np.abs(maze.squares[window.inside] - maze.squares[cell]).max() <= 4
            worth = np.where(
                window.inside[maze.next_cell] & (maze.next_cell != WALL),
                window.worth()[maze.next_cell],
                -np.inf,
            )
            assert np.allclose(worth.max(axis=1)[window.inside], window.value[window.inside], 1e-9, 0)
            assert worth[cell, chosen] == pytest.approx(worth[cell].max(), rel=1e-12, abs=0)


def test_options_are_read_by_type():
    spec = find_team("MDP+shaping=Boundary+window=9+ghost=1e+2+tracker=particle+particles=7")
    assert (spec.options.shaping, spec.options.window, spec.options.ghost) == ("boundary", 9, 100)
    assert spec.tracking == ("particle", 7)
    assert [find_team(name).tracking.tracker for name in ("particle", "particle+tracker=exact")] == [
        "particle",
        "exact",
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hybird", "no team is called 'hybird'"),
        ("mdp+window", "name\\+key=value"),
        ("mdp+size=3", "no option 'size'"),
        ("mdp+window=4", "odd number"),
        ("mdp+window=x", "a whole number"),
        ("mdp+ghost=nan", "a number"),
        ("mdp+discount=1", "between 0 and 1"),
        ("mdp+shaping=none", "one of distance, boundary, decay"),
        ("astar+avoid=-1", "must not be negative"),
        ("astar+particles=0", "particles must be"),
        ("qlearning+weights=none.json", "cannot be read"),
    ],
)
def test_bad_options_name_their_cause(name, message):
    with pytest.raises(InputError, match=message):
        find_team(name)


def test_weights_may_be_typed_by_hand(tmp_path):
    (tmp_path / "w.json").write_text(json.dumps({"threat": -2}))
    assert dict(zip(FEATURES, read_weights(tmp_path / "w.json"), strict=True)) == dict.fromkeys(
        FEATURES, 0
    ) | {"threat": -2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"bias": }', "line 2"),
        ("[1]", "expected an object"),
        ('{"speed": 1}', "no feature is called 'speed'"),
        ('{"bias": NaN}', "expected a number"),
        ('{"bias": "1"}', "expected a number"),
        ('{"format_version": 2, "weights": {}}', "upgrade"),
    ],
)
def test_bad_weights_name_their_cause(text, message, tmp_path):
    (tmp_path / "w.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_weights(tmp_path / "w.json")
