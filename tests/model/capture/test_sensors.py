from collections import Counter

import numpy as np
from hypothesis import given
from scipy.stats import chisquare

from model.capture.generator import random_maze
from model.capture.state import HEADING, HIDDEN, POSITION, READING
from tests.model.capture.games import games, roam


def gaps(maze, state, agent):
    squares = maze.squares[state[POSITION : POSITION + 4]]
    return np.abs(squares - squares[agent]).sum(axis=1)


@given(games())
def test_an_observation_hides_exactly_the_far_opponents(game):
    maze, rules, seed = game
    for referee, _ in roam(maze, rules, seed, moves=100):
        state, mover = referee.state, referee.mover
        nearest = np.minimum(gaps(maze, state, mover), gaps(maze, state, mover ^ 2))
        expected = state.copy()
        for agent in np.flatnonzero(nearest > 5):
            expected[[POSITION + agent, HEADING + agent]] = HIDDEN
        expected[READING : READING + 4] = referee.observation[READING : READING + 4]
        assert referee.observation.tolist() == expected.tolist()


def test_noise_is_uniform_from_minus_six_to_six_and_independent():
    maze = random_maze(0)
    noise = np.array(
        [
            referee.observation[READING : READING + 4] - gaps(maze, referee.state, referee.mover)
            for referee, _ in roam(maze, "fixed", 1, moves=3000)
        ]
    )
    counts = Counter(noise.ravel().tolist())
    assert sorted(counts) == list(range(-6, 7))
    assert chisquare(list(counts.values())).pvalue > 0.001
    assert np.abs(np.corrcoef(noise.T) - np.eye(4)).max() < 0.08
