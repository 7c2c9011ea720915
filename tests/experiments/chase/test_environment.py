import pickle

import gymnasium
import networkx as nx
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.linalg import block_diag

from experiments import chase
from experiments.chase import ChaseEnv
from model.errors import InputError
from model.motions.own import as_motion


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


def play_out(env, **reset):
    """Each observation of one episode, under actions that depend on nothing else."""
    seen, over = [env.reset(**reset)[0]], False
    while not over:
        observation, _, ended, timed_out, _ = env.step(greedy(seen[-1]))
        seen, over = [*seen, observation], ended or timed_out
    return seen


def greedy(observation):
    return ((observation["prey"] - 9 * observation["predator"] + 10) * observation["action_mask"]).argmax(-1)


def with_headings(size):
    """A prey that keeps going one way round the ring."""
    matrix = block_diag(np.roll(np.eye(size), 1, axis=1), np.roll(np.eye(size), -1, axis=1))
    return as_motion(nx.cycle_graph(size), matrix, nodes=[*range(size)] * 2)


WORLDS = [
    {"hidden": "none"},
    {"prey": "flee", "predator": "pursue+stay=0.2", "range": 1, "false_negative": 0.1, "rounds": 12},
    {"graph": nx.cycle_graph(9), "prey": with_headings(9)},
]


@pytest.mark.parametrize("world", WORLDS)
def test_each_of_a_vector_plays_the_games_of_a_single_environment(world):
    single, vector = ChaseEnv(**world), gymnasium.make_vec("pursuit/Chase-v0", 3, **world)
    assert isinstance(vector, chase.ChaseVectorEnv)
    expected = [
        [seen for game in range(5 + env, 65, 3) for seen in play_out(single, options={"game": game})]
        for env in range(3)
    ]
    observations, _ = vector.reset(options={"game": 5})
    for step in zip(*expected, strict=False):
        assert observations in vector.observation_space
        for name, values in observations.items():
            np.testing.assert_array_equal(values, [observation[name] for observation in step])
        observations, rewards, ended, timed_out, info = vector.step(greedy(observations))
        outcomes = info["outcome"][info["_outcome"]].tolist()
        assert (info["_outcome"] == ended | timed_out).all() and ((rewards != 0) == ended).all()
        assert outcomes == [("timeout", "win", "loss")[int(paid)] for paid in rewards[ended | timed_out]]


@pytest.mark.parametrize("world", WORLDS)
def test_a_pickled_environment_goes_on_as_the_original_does(world):
    env = ChaseEnv(**world)
    observation, _ = env.reset(seed=3)
    copy = pickle.loads(pickle.dumps(env))
    np.testing.assert_equal(copy.step(greedy(observation)), env.step(greedy(observation)))
    np.testing.assert_equal(play_out(copy), play_out(env))


def test_the_graph_can_be_chosen_or_drawn_anew_for_each_episode():
    env, third = ChaseEnv(graphs=4), ChaseEnv(graph_index=3)
    chosen = play_out(env, options={"graph_index": 3, "game": 1})
    np.testing.assert_equal(chosen, play_out(third, options={"game": 1}))
    np.testing.assert_array_equal(env.edges, third.edges)
    assert {env.reset(seed=seed) and env.graph_index for seed in range(30)} == {0, 1, 2, 3}


def test_each_episode_of_a_vector_is_on_the_graph_that_it_names():
    vector, singles, met = chase.ChaseVectorEnv(4, "none", graphs=9), ChaseEnv("none"), set()
    observations, _ = vector.reset(seed=0)
    for _ in range(60):
        for index, node, mask in zip(
            vector.graph_index, observations["node"], observations["action_mask"], strict=True
        ):
            singles.reset(options={"graph_index": index})
            assert {*mask.nonzero()[0]} == {*singles.edges[(singles.edges == node).any(axis=1)].ravel()}
            met.add(index)
        observations, *_ = vector.step(greedy(observations))
    assert len(met) > 4


def test_what_it_does_not_know_is_refused():
    with pytest.raises(InputError, match="no option 'graph'"):
        ChaseEnv().reset(options={"graph": 1})
    with pytest.raises(InputError, match="did you mean false_negative"):
        ChaseEnv(false_negatives=0.1)
    with pytest.raises(InputError, match="cannot go with graph"):
        ChaseEnv(graphs=3, graph=nx.path_graph(3))
    vector = chase.ChaseVectorEnv(2)
    vector.reset()
    for actions in ([0], [0, 50], [-1, 0]):
        with pytest.raises(gymnasium.error.InvalidAction):
            vector.step(actions)


class Model:
    def predict(self, observation, deterministic, action_masks):
        return greedy(observation | {"action_mask": action_masks}), None


@pytest.mark.parametrize("policy", [greedy, Model()])
def test_a_policy_plays_in_a_run_as_it_does_in_the_environment(policy):
    results = chase.run(chase.from_policy(policy, "mine"), hidden="both", graphs=1, games=20, workers=1)
    steps = sum(len(play_out(ChaseEnv(), options={"game": game})) - 1 for game in range(20))
    assert results.total_rounds.sel(agent="mine").item() == steps / 2


def test_the_vector_environment_truncates_as_gymnasiums_time_limit_does():
    name = "experiments.chase.environment:pursuit/Chase-v0"
    envs = gymnasium.make_vec(name, num_envs=2, max_episode_steps=4, prey="still", predator="still")
    shown, _ = envs.reset(seed=0)
    truncated = []
    for _ in range(9):
        shown, _, _, cut, _ = envs.step(shown["node"])
        truncated.append(cut.all())
    assert np.flatnonzero(truncated).tolist() == [3, 8]
