"""The chase as a Gymnasium environment."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from agents.chase.referee import direct_steps
from experiments.chase.scenario import MAX_GAMES, Scenario
from model.chase.game import AGENT, LOSS, ONGOING, OUTCOMES, PREDATOR, PREY, TIMEOUT, WIN
from model.errors import check_count

SURVEYING, MOVING = 0, 1
Observation = dict[str, Any]


class ChaseEnv(gymnasium.Env[Observation, Any]):
    """Games on one graph. An action is a node's index in `nodes`; the keywords are the world's options.

    If anything is hidden a round takes two steps, a survey and then a move, and `phase` says which is due.
    A win pays 1 and a loss −1. A move outside `action_mask` stays put, and sets `info["illegal"]`.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(
        self, hidden: str = "both", graph_index: int = 0, render_mode: None = None, **world: Any
    ) -> None:
        scenario = Scenario.of(**world)
        graph = scenario.graph(graph_index)
        self.nodes, self.edges = graph.labels, graph.edges
        self._match = scenario.match(graph, graph_index, hidden)
        self._steps = direct_steps(self._match)
        self._first_phase = self._phase = MOVING if hidden == "none" else SURVEYING
        self._over = True
        size = len(graph)
        self._can_survey, self._can_move = np.ones(size, np.int8), (graph.distances <= 1).astype(np.int8)
        self.action_space = spaces.Discrete(size)
        self.observation_space = spaces.Dict(
            phase=spaces.Discrete(2),
            node=spaces.Discrete(size),
            prey=spaces.Box(0, 1, (size,), np.float32),
            predator=spaces.Box(0, 1, (size,), np.float32),
            action_mask=spaces.MultiBinary(size),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a random game or, with options={"game": J}, game J of `pursuit chase run`."""
        super().reset(seed=seed)
        game = (options or {}).get("game")
        game = (
            int(self.np_random.integers(MAX_GAMES))
            if game is None
            else check_count("game", game, 0, MAX_GAMES)
        )
        self._steps.begin(self._match, game)
        self._phase, self._over = self._first_phase, False
        observation = self._observe()
        return observation, {"action_mask": observation["action_mask"]}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise gymnasium.error.ResetNeeded("the game is over; call reset()")
        node, agent = int(action), self._match.beliefs.seen.item(AGENT)
        if not 0 <= node < len(self.nodes):
            raise gymnasium.error.InvalidAction(
                f"expected an index from 0 to {len(self.nodes) - 1}, not {action}"
            )
        outcome, illegal = ONGOING, False
        if self._phase == SURVEYING:
            self._steps.survey(self._match, node)
            self._phase = MOVING
        else:
            illegal = not self._can_move.item(agent, node)
            outcome = self._steps.move(self._match, agent if illegal else node)
            self._phase, self._over = self._first_phase, outcome != ONGOING
        observation = self._observe()
        info = {"action_mask": observation["action_mask"], "illegal": illegal}
        if self._over:
            info["outcome"] = OUTCOMES[outcome]
        reward = float((outcome == WIN) - (outcome == LOSS))
        return observation, reward, outcome in (WIN, LOSS), outcome == TIMEOUT, info

    def action_masks(self) -> Any:
        """The legal actions, under the name that maskable learners look for."""
        agent = self._match.beliefs.seen.item(AGENT)
        return (self._can_move[agent] if self._phase == MOVING else self._can_survey).copy()

    def _observe(self) -> Observation:
        beliefs = self._match.beliefs
        return {
            "phase": np.int64(self._phase),
            "node": beliefs.seen[AGENT],
            "prey": beliefs.now[PREY].astype(np.float32),
            "predator": beliefs.now[PREDATOR].astype(np.float32),
            "action_mask": self.action_masks(),
        }


gymnasium.register("pursuit/Chase-v0", f"{__name__}:ChaseEnv")
