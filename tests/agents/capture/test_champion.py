from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.capture.champion.race import SHORTER_TOUR, Race
from agents.capture.champion.raider import Fork
from agents.capture.champion.reachability import MAX_CAPSULES, reachability_tables
from agents.capture.champion.turn import Turn, determinize
from agents.capture.registry import find_team
from model.capture.generator import random_maze
from model.capture.layouts import parse_layout
from model.capture.referee import Referee
from model.capture.seat import Seat
from model.capture.state import (
    CARRYING,
    MOVER,
    MOVES_LEFT,
    POSITION,
    RED,
    RETURNED,
    SCARED,
    SCORE,
)
from model.core.random import new_stream
from model.errors import InputError
from tests.agents.capture.test_teams import score
from tests.model.capture.games import games
from tests.model.capture.test_rules import place


@pytest.mark.parametrize("name", ["champion", "champion+tracker=particle+horizon=1+trials=0"])
@given(games())
def test_it_plays_legally_on_any_maze(name, game):
    maze, rules, seed = game
    assert abs(score(name, "weighted", maze, seed, rules, moves=200)) <= str(maze).count(".")
    assert abs(score(name, name, maze, seed, rules, moves=100)) <= str(maze).count(".")


@pytest.mark.parametrize(("opponent", "fewest"), [("baseline", 10), ("astar", 8), ("mdp", 8), ("hybrid", 8)])
def test_it_wins_in_both_colours(opponent, fewest):
    mazes = [random_maze(900_000 + index) for index in range(5)]
    as_red = sum(int(score("champion", opponent, maze) > 0) for maze in mazes)
    as_blue = sum(int(score(opponent, "champion", maze) < 0) for maze in mazes)
    assert as_red + as_blue >= fewest


def test_a_seed_repeats_every_move():
    def history(seed):
        maze = random_maze(3)
        referee, actions = Referee(maze, moves=400, seed=seed), []
        teams = [find_team("champion").create(Seat(maze, side, moves=400, seed=seed)) for side in range(2)]
        while not referee.over:
            actions.append(teams[referee.mover % 2].act(referee.observation))
            referee.play(actions[-1])
        return actions

    assert history(1) == history(1) != history(2)


@settings(max_examples=25)
@given(games())
def test_a_door_is_open_when_no_ghost_can_touch_the_way_to_it(game):
    maze = game[0]
    graph = nx.empty_graph(len(maze))
    graph.add_edges_from(maze.graph.edges.tolist())
    steps, tables = dict(nx.shortest_path_length(graph)), reachability_tables(maze, maze.board(), RED)
    for number, door in enumerate(tables.doors.tolist()):
        for raider, way in nx.shortest_path(graph, target=door).items():
            for ghost in steps[door] if tables.abroad[raider] else ():
                meets = any(steps[ghost][cell] <= time + 1 for time, cell in enumerate(way))
                assert bool(tables.blocked[raider, ghost] >> (MAX_CAPSULES + number) & 1) == meets


@given(st.lists(st.integers(0, 9), min_size=2, max_size=12).filter(any))
def test_an_opponent_is_placed_at_the_median_of_its_distance(weights):
    belief, distance = np.array([weights, weights[::-1]]) / sum(weights), np.arange(len(weights)) % 3
    for cell, chances in zip(determinize(belief, distance, tempering=1), belief, strict=True):
        nearer, further = chances[distance < distance[cell]], chances[distance > distance[cell]]
        assert chances[cell] > 0
        assert max(nearer.sum(), further.sum()) <= 0.5 + 1e-9


FIELD = """
%%%%%%%%%%%%%%%%
%1 . . %  . % .%
%%%.%% %% % % %%
%3. .     %.  2%
%%% %%%%% %%%.%%
%.       .   .4%
%%%%%%%%%%%%%%%%
"""


def test_the_race_is_planned_as_well_as_by_trying_every_order():
    maze = parse_layout(FIELD)
    tables, distance = reachability_tables(maze, maze.board(), RED), maze.graph.distances
    turn = Turn(maze.board(), maze.initial_state(), [0, 0])

    def steps(start, dots):
        stops = [start, *dots]
        return sum(distance[stops[:-1], stops[1:]].tolist()) + tables.to_home[stops[-1]]

    tours = (
        sorted([steps(turn.me.cell, order[:split]), steps(turn.mate.cell, order[split:])])
        for order in permutations(turn.dots(tables).tolist(), turn.needed)
        for split in range(turn.needed + 1)
    )
    _, longer = min(tours, key=lambda lengths: SHORTER_TOUR * lengths[0] + lengths[1])
    assert turn.needed == 4
    assert Race(tables, 5000, new_stream(0)).plan(turn).steps == longer


POCKETS = """
%%%%%%%%%%%%%%%%%%%%
%1%%%%%%%%%%%%%%%%2%
%3                4%
% %%%%%% %% %.%%%% %
% %%%%%% %% %.%%%% %
%           %.%%%% %
%%.%%%%%%%% %%%%%% %
%%.%%%%%%%%        %
%%.%%%%%%%%%%%%%%.%%
%%.....%%%%%%%....%%
%%%%%%%%%%%%%%%%%%%%
"""


def play_from(squares, changes, rounds):
    """The champion is red. Blue's agents walk straight at agent 0, or away from it when they are pacmen."""
    maze = parse_layout(POCKETS)
    referee, team = Referee(maze), find_team("champion").create(Seat(maze, RED))
    referee.state[:], referee.mover = place(maze, squares), 0
    for field, value in {MOVER: 0, **changes}.items():
        referee.state[field] = value
    distance, deaths = maze.graph.distances, [0] * 4
    for _ in range(4 * rounds):
        state, mover = referee.state, referee.mover
        before = state[POSITION : POSITION + 4].copy()
        if mover % 2 == RED:
            team.tracker.belief[:] = np.eye(len(maze))[before[1::2]]
            action = team.choose(state)
        else:
            sign = -1 if before[mover] < maze.red_cells else 1
            steps = {a: cell for a, cell in enumerate(maze.next_cell[before[mover]]) if cell >= 0}
            action = min(steps, key=lambda a: sign * distance[before[0], steps[a]])
        referee.play(action)
        deaths += distance[before, state[POSITION : POSITION + 4]] > 1
        if referee.over:
            break
    return referee.state, deaths.tolist()


def test_it_leaves_a_dead_end_alone_while_a_ghost_could_close_it():
    _, deaths = play_from({0: (13, 8), 1: (17, 8)}, {}, rounds=12)
    assert deaths[0] == 0


def test_it_empties_that_dead_end_while_the_ghosts_are_scared():
    state, _ = play_from({0: (13, 8), 1: (17, 8)}, {SCARED + 1: 30, SCARED + 3: 30}, rounds=8)
    assert state[CARRYING] == 3


def test_it_banks_what_it_carries_before_time_runs_out():
    changes = {CARRYING: 1, MOVES_LEFT: 4 * 7, SCARED + 1: 30, SCARED + 3: 30}
    state, _ = play_from({0: (13, 8)}, changes, rounds=7)
    assert state[SCORE] == state[RETURNED] == 2  # there is time for just one more


def test_a_guard_shuts_an_invader_in_a_dead_end():
    _, deaths = play_from({0: (4, 5), 1: (2, 3)}, {CARRYING + 1: 2}, rounds=12)
    assert deaths[1] == 1


TWO_DOORS = """
%%%%%%%%%%%%%%%%%%%%%%
%1 ....        ....  %
%3%%%% %%%%%%%% %%%% %
% %... %%%%%%%% ...% %
% %%%% %%%%%%%% %%%%4%
%  ....        .... 2%
%%%%%%%%%%%%%%%%%%%%%%
"""


def test_a_fork_sends_the_raiders_to_different_doors():
    maze = parse_layout(TWO_DOORS)
    away, home = (reachability_tables(maze, maze.board(), side) for side in range(2))
    fork = Fork(away, home, new_stream(0))
    turns = [
        Turn(maze.board(), maze.initial_state(mover), list(maze.board().start[1::2])) for mover in (0, 2)
    ]
    assert sorted(map(fork.post, turns)) == sorted(maze.entries(RED))


@pytest.mark.parametrize(
    "option", ["horizon=0", "horizon=100000", "trials=-1", "safe_lead=-1", "patience=-1"]
)
def test_options_out_of_range_are_refused(option):
    with pytest.raises(InputError, match=f"{option.partition('=')[0]} must be"):
        find_team(f"champion+{option}")
