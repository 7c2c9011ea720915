from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings

from agents.capture.trackers import ExactTracker, ParticleTracker
from model.capture.generator import random_maze
from model.capture.layouts import parse_layout
from model.capture.maze import WALL
from model.capture.referee import Referee
from model.capture.rules import step
from model.capture.seat import Seat
from model.capture.state import HEADING, HIDDEN, POSITION, READING, RED, STOP, WEST
from model.core.matrices import CSR
from model.core.prey_and_predator import lazy_walk
from tests.model.capture.games import games, roam


class Enumeration:
    """Red's posterior over whole true states, by trying every move of blue's."""

    def __init__(self, referee):
        self.board, self.squares = referee.board, referee.board.square.tolist()
        self.worlds = {self.key(referee.state.copy()): 1.0}

    def key(self, state):
        state[HEADING : HEADING + 4] = 0
        return state.tobytes()

    def advance(self, agent, known_action):
        worlds = defaultdict(float)
        for key, weight in self.worlds.items():
            state = np.frombuffer(key, np.int16)
            legal = np.flatnonzero(self.board.next_cell[state[POSITION + agent]] != WALL).tolist()
            for action in (actions := legal if agent % 2 else [known_action]):
                step(self.board, after := state.copy(), agent, action)
                worlds[self.key(after)] += weight / len(actions)
        self.worlds = worlds

    def fits(self, key, observation, mover):
        state = np.frombuffer(key, np.int16).copy()
        squares = [self.squares[cell] for cell in state[POSITION : POSITION + 4].tolist()]
        for blue in (1, 3):
            gap = [abs(squares[blue][0] - x) + abs(squares[blue][1] - y) for x, y in squares]
            if abs(observation[READING + blue] - gap[mover]) > 6:
                return False
            if min(gap[0], gap[2]) > 5:
                state[POSITION + blue] = HIDDEN
        state[READING : READING + 4] = observation[READING : READING + 4]
        return state.tobytes() == self.key(observation.copy())

    def belief(self, observation, mover):
        self.worlds = {key: w for key, w in self.worlds.items() if self.fits(key, observation, mover)}
        belief = np.zeros((2, len(self.squares)))
        for key, weight in self.worlds.items():
            belief[(0, 1), np.frombuffer(key, np.int16)[[POSITION + 1, POSITION + 3]]] += weight
        return belief / belief.sum(axis=1, keepdims=True)


@settings(max_examples=40)
@given(games())
def test_the_exact_tracker_matches_enumeration_of_whole_states(game):
    maze, rules, seed = game
    tracker, oracle = ExactTracker(Seat(maze, RED, rules, 160)), None
    for referee, action in roam(maze, rules, seed, moves=160):
        oracle = oracle or Enumeration(referee)
        if referee.mover % 2 == RED:
            tracker.observe(referee.observation)
            tracker.acted(action)
            assert np.allclose(tracker.belief, oracle.belief(referee.observation, referee.mover), 1e-9, 0)
        oracle.advance(referee.mover, action)


def follow(trackers, moves):
    """Yield, for each observation, what the mover's tracker gives to the two true cells."""
    for referee, action in moves:
        side = referee.mover % 2
        trackers[side].observe(referee.observation)
        trackers[side].acted(action)
        assert np.abs(trackers[side].belief.sum(axis=1) - 1).max() < 1e-9
        yield trackers[side].belief[(0, 1), referee.state[POSITION + 1 - side : POSITION + 4 : 2]]


@settings(max_examples=150)
@given(games())
def test_the_true_cell_never_gets_zero(game):
    maze, rules, seed = game
    trackers = [ExactTracker(Seat(maze, side, rules, 400)) for side in range(2)]
    assert all(truth.min() > 0 for truth in follow(trackers, roam(maze, rules, seed)))


def test_an_opponent_that_defies_the_model_does_not_underflow():
    maze = parse_layout("\n".join(["%" * 30, "%13" + " " * 24 + "24%", "%" * 30]))
    # The model has it walk west almost surely, and it stands still for ever.
    start, destination, _ = lazy_walk(maze.graph)
    source = np.repeat(np.arange(len(maze)), np.diff(start))
    trap = maze.starts[1] - 1
    hurried = CSR(start, destination, np.where((destination == trap) | (source < trap), 1.0, 1e-90))
    tracker, referee = ExactTracker(Seat(maze, RED), hurried), Referee(maze)
    for _ in range(100):
        if referee.mover % 2 == RED:
            tracker.observe(referee.observation)
            tracker.acted(STOP)
            assert tracker.belief[1, maze.starts[3]] > 0
        referee.play(STOP)


@given(games())
def test_wrong_rules_and_missed_turns_leave_a_valid_belief(game):
    maze, _, seed = game
    trackers = [ExactTracker(Seat(maze, RED, "fixed", 200)), ParticleTracker(Seat(maze, 1, "fixed", 200), 3)]
    moves = (move for index, move in enumerate(roam(maze, "berkeley", seed, 200)) if index % 23)
    assert all(np.isfinite(truth).all() for truth in follow(trackers, moves))


def test_a_vanished_dot_gives_the_invader_away():
    maze = parse_layout("\n".join(["%" * 30, "%13" + " " * 11 + ".  2" + " " * 10 + "4%", "%" * 30]))
    tracker, referee = ExactTracker(Seat(maze, RED)), Referee(maze)
    while maze.squares[referee.state[POSITION + 1], 0] > 14:
        if referee.mover % 2 == RED:
            tracker.observe(referee.observation)
            tracker.acted(STOP)
        referee.play(WEST if referee.mover == 1 else STOP)
    tracker.observe(referee.observation)
    assert referee.observation[POSITION + 1] == HIDDEN
    assert tracker.belief[0, maze.cell_at[14, 1]] == pytest.approx(1)


def test_many_particles_approach_the_exact_belief():
    maze, rng = random_maze(3), np.random.default_rng(0)
    exact, particles = ExactTracker(Seat(maze, RED)), ParticleTracker(Seat(maze, RED), 20_000)
    referee, distances = Referee(maze), []
    for _ in range(300):
        action = int(
            rng.choice(np.flatnonzero(maze.next_cell[referee.state[POSITION + referee.mover]] != WALL))
        )
        if referee.mover % 2 == RED:
            for tracker in (exact, particles):
                tracker.observe(referee.observation)
                tracker.acted(action)
            distances.append(np.abs(exact.belief - particles.belief).sum() / 4)
        referee.play(action)
    assert 0 < np.mean(distances) < 0.03
