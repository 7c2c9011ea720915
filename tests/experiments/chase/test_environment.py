import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from experiments import chase
from experiments.chase import ChaseEnv


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("hidden", ["none", "prey", "predator", "both"])
def test_it_passes_gymnasiums_checker(hidden):
    check_env(gymnasium.make("pursuit/Chase-v0", hidden=hidden).unwrapped)


@pytest.mark.parametrize("number", range(6))
def test_it_plays_the_same_game_as_the_simulator(number):
    game, env = chase.play(7, game=number, rounds=25), ChaseEnv(rounds=25)
    observation, _ = env.reset(options={"game": number})
    for index in range(game.sizes["round"]):
        for phase, node in enumerate([game.survey.values[index], game.move.values[index]]):
            action = env.nodes.index(node)
            assert observation["phase"] == phase and observation["action_mask"][action]
            beliefs = [observation["prey"], observation["predator"]]
            np.testing.assert_allclose(beliefs, game.belief.values[:, index, phase], atol=1e-7)
            observation, *ending, info = env.step(action)
    assert info["outcome"] == game.attrs["outcome"]
    assert (
        ending
        == {"win": [1, True, False], "loss": [-1, True, False], "timeout": [0, False, True]}[info["outcome"]]
    )


def test_a_masked_move_stays_and_says_so():
    env = ChaseEnv("none")
    before, _ = env.reset(seed=0)
    assert before["action_mask"].sum() in (3, 4)
    after, *_, info = env.step(before["action_mask"].argmin())
    assert info["illegal"] and after["node"] == before["node"]
