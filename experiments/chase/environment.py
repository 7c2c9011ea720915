"""The chase as a Gymnasium environment, and as a vector of them."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from experiments.chase.episodes import (
    ILLEGAL,
    MOST_STEPS,
    NEXT_GAME,
    NODE,
    OUTCOME,
    PHASE,
    TERMINATED,
    TRUNCATED,
    Episodes,
    all_below,
    observation,
)
from experiments.chase.options import MAX_GAMES, MAX_GRAPHS, WORLD, OneGraph, SettingOption
from experiments.chase.scenario import Scenario
from model.chase.game import ONGOING, OUTCOMES, TIMEOUT
from model.errors import InputError, check_count
from model.support.arrays import Integers
from model.support.options import documents

Observation = dict[str, Any]
MAX_BELIEF_NUMBERS = 10**7  # environments × nodes
_OUTCOMES = np.array([*OUTCOMES, None])


class _Chase:
    """What the two environments share: their episodes, and how each one's graph and game are chosen."""

    np_random: np.random.Generator

    def __init__(
        self, count: int, hidden: str, graph_index: int, graphs: int | None, scenario: Scenario
    ) -> None:
        if graphs is not None and (graph_index or scenario.own_graph):
            raise InputError(
                "graphs= draws among generated graphs, so it cannot go with graph or graph_index"
            )
        check_count("num_envs", count, 1, MAX_BELIEF_NUMBERS // scenario.nodes)
        self._graphs = graphs if graphs is None else check_count("graphs", graphs, 1, MAX_GRAPHS)
        self._episodes = Episodes(scenario, hidden, count, graph_index)
        self._first_graph = graph_index
        self.nodes = self._episodes.setting(graph_index)[0].labels

    def _spaces(self) -> tuple[spaces.Dict, spaces.Space[Any]]:
        size = len(self.nodes)
        observations = spaces.Dict(
            phase=spaces.Discrete(2),
            node=spaces.Discrete(size),
            prey=spaces.Box(0, 1, (size,), np.float32),
            predator=spaces.Box(0, 1, (size,), np.float32),
            action_mask=spaces.MultiBinary(size),
        )
        return observations, spaces.Discrete(size)

    def _restart(self, options: dict[str, Any] | None) -> None:
        episodes = self._episodes
        given = {k: v for k, v in (options or {}).items() if v is not None}
        if unknown := given.keys() - {"game", "graph_index"}:
            raise InputError(f"reset has no option {unknown.pop()!r}; expected game or graph_index")
        count = len(episodes.graph_index)
        last_graph = 0 if episodes.scenario.own_graph else MAX_GRAPHS - 1
        index = check_count("graph_index", given.get("graph_index", self._first_graph), 0, last_graph)
        game = given["game"] if "game" in given else int(self.np_random.integers(MAX_GAMES))
        episodes.batch.status[NEXT_GAME] = check_count("game", game, 0, MAX_GAMES) + np.arange(count)
        episodes.batch.status[OUTCOME] = TIMEOUT
        episodes.graph_index[:] = index
        if "graph_index" not in given:
            self._draw_graphs()
        episodes.step(np.zeros(count, np.int64))

    def _draw_graphs(self) -> None:
        """For the episodes that are about to begin."""
        if self._graphs:
            over = np.flatnonzero(self._episodes.batch.status[OUTCOME] != ONGOING)
            self._episodes.graph_index[over] = self.np_random.integers(self._graphs, size=len(over))


@documents(SettingOption, OneGraph, *WORLD)
class ChaseEnv(_Chase, gymnasium.Env[Observation, Any]):
    """One game at a time. An action is a node's index in `nodes`.

    If anything is hidden a round takes two steps, a survey and then a move, and `phase` says which is due.
    A win pays 1 and a loss −1. A move outside `action_mask` stays put, and sets `info["illegal"]`.

    render_mode: None, the only one.
    graphs: each episode is on a random one of the first so many generated graphs.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        hidden: str = "both",
        graph_index: int = 0,
        render_mode: None = None,
        *,
        graphs: int | None = None,
        **world: Any,
    ) -> None:
        super().__init__(1, hidden, graph_index, graphs, Scenario.of(**world))
        self.observation_space, self.action_space = self._spaces()
        self._action = np.zeros(1, np.int64)

    @property
    def graph_index(self) -> int:
        return self._episodes.graph_index.item()

    @property
    def edges(self) -> Integers:
        """(edge, 2) indices in `nodes`, on this episode's graph."""
        return self._episodes.setting(self.graph_index)[0].edges

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a random game or, with options={"graph_index": I, "game": J}, that one of `chase run`."""
        super().reset(seed=seed)
        self._restart(options)
        shown = self._observe()
        return shown, {"action_mask": shown["action_mask"]}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        batch = self._episodes.batch
        if batch.status.item(OUTCOME) != ONGOING:
            raise ResetNeeded("no game is under way; call reset()")
        action = action.item() if getattr(action, "size", 0) == 1 else action
        if hasattr(action, "__len__") or action not in range(len(self.nodes)):
            raise InvalidAction(f"expected an index from 0 to {len(self.nodes) - 1}, not {action}")
        self._action[0] = action
        self._episodes.step(self._action)
        shown = self._observe()
        [[terminated], [truncated], [illegal]] = batch.flags.tolist()
        info = {"action_mask": shown["action_mask"], "illegal": illegal}
        if terminated or truncated:
            info["outcome"] = OUTCOMES[batch.status.item(OUTCOME)]
        return shown, batch.reward.item(), terminated, truncated, info

    def action_masks(self) -> Any:
        """The legal actions, under the name that maskable learners look for."""
        return self._episodes.batch.mask[0].copy()

    def _observe(self) -> Observation:
        batch = self._episodes.batch
        status = batch.status
        return observation(status[PHASE, 0], status[NODE, 0], batch.belief[:, 0].copy(), batch.mask[0].copy())


class ChaseVectorEnv(_Chase, VectorEnv[Observation, Any, Any]):
    """`num_envs` games of `ChaseEnv`, stepped in one call. One that ends restarts at the next step.

    max_episode_steps: truncate a game after this many steps, as Gymnasium's `TimeLimit` does.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        hidden: str = "both",
        graph_index: int = 0,
        render_mode: None = None,
        *,
        graphs: int | None = None,
        max_episode_steps: int | None = None,
        **world: Any,
    ) -> None:
        super().__init__(num_envs, hidden, graph_index, graphs, Scenario.of(**world))
        self.num_envs = num_envs
        self._started = False
        if max_episode_steps is not None:
            self._episodes.batch.status[MOST_STEPS] = check_count("max_episode_steps", max_episode_steps)
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._everywhere = np.ones(num_envs, bool)

    @property
    def graph_index(self) -> Integers:
        return self._episodes.graph_index.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """With options={"game": J}, environment i plays game J + i, then J + i + num_envs, and so on."""
        if "reset_mask" in (options or {}):
            raise InputError(
                'all games are reset at once; for reset_mask, give make_vec vectorization_mode="sync"'
            )
        super().reset(seed=seed)
        self._restart(options)
        self._started = True
        return self._observe(self._episodes.batch.status.copy())

    def step(self, actions: Any) -> tuple[Observation, Any, Any, Any, dict[str, Any]]:
        if not self._started:
            raise ResetNeeded("call reset() first")
        nodes = np.array(actions, np.int64)
        batch = self._episodes.batch
        if nodes.shape != (self.num_envs,) or not all_below(nodes, len(self.nodes)):
            raise InvalidAction(f"expected {self.num_envs} indices from 0 to {len(self.nodes) - 1}")
        self._draw_graphs()
        self._episodes.step(nodes)
        status, flags = batch.status.copy(), batch.flags.copy()
        shown, info = self._observe(status)
        info["illegal"], info["_illegal"] = flags[ILLEGAL], self._everywhere.copy()
        info["outcome"], info["_outcome"] = _OUTCOMES[status[OUTCOME]], flags[TERMINATED] | flags[TRUNCATED]
        return shown, batch.reward.copy(), flags[TERMINATED], flags[TRUNCATED], info

    def action_masks(self) -> Any:
        return self._episodes.batch.mask.copy()

    def _observe(self, status: Integers) -> tuple[Observation, dict[str, Any]]:
        mask = self.action_masks()
        shown = observation(status[PHASE], status[NODE], self._episodes.batch.belief.copy(), mask)
        return shown, {"action_mask": mask, "_action_mask": self._everywhere.copy()}


gymnasium.register(
    "pursuit/Chase-v0", f"{__name__}:ChaseEnv", vector_entry_point=f"{__name__}:ChaseVectorEnv"
)
