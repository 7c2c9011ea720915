"""Who moves in a two-vehicle game: to the end of the tree if it fits, else as deep as the budget allows."""

import numpy as np

from agents.evacuation.agent import Agent, Greedy
from agents.evacuation.game import advance, new_game, search_game, target_of
from agents.planning.game_tree import ADVERSARIAL, COOPERATIVE, NO_MOVE, SEMI, Choice, new_game_tree
from model.evacuation.rules import NO_OP
from model.evacuation.world import Action, Simulation

MODES = {"adversarial": ADVERSARIAL, "semi": SEMI, "cooperative": COOPERATIVE}
MAX_DEPTH = 5000
_DEPTH_WITHOUT_DEADLINE = 600  # less, since each position is then compared with all that led to it
_PER_MOVE = 250  # once the tree has proved too large, a move gets one part in this many of the budget


def default_budget(world: Simulation) -> int:
    """An evaluation costs about sites² steps, so the budget shrinks as that grows."""
    return max(1000, int(5_000_000 / max(1, len(world.sites) / 8) ** 2))


class SharedSearch:
    """One game's search, which both players share, since they see the same tree."""

    def __init__(self, world: Simulation, mode: int, depth: int | None, budget: int, max_moves: int) -> None:
        self._game = new_game(world, max_moves + MAX_DEPTH)
        branching = int(np.diff(world.network.start).max()) + 1
        deepest = _DEPTH_WITHOUT_DEADLINE if world.scenario.deadline is None else MAX_DEPTH
        self._tree = new_game_tree(depth or deepest, branching, min(22, budget.bit_length()))
        self._mode = mode
        self._depth = depth
        self._budget = budget
        self.fits = True  # every search so far reached the depth asked for
        self.exact = True
        self.expansions = 0
        self._seen: set[int] = set()
        self._stalled = False  # a position has come round again since the last pick-up or delivery

    @property
    def over(self) -> bool:
        return bool(self._game.line.stake[self._game.root] == 0)

    def record(self, world: Simulation, action: Action) -> None:
        edge = NO_OP if action.target is None else world.roads_from(world.vertex)[action.target]
        line = self._game.line
        before = self._game.root
        self._game = advance(self._game, edge)
        self._seen.add(int(line.position_hash[before]))
        self._stalled = bool(line.trail[before + 1]) and (
            self._stalled or line.position_hash[before + 1] in self._seen
        )

    def best_action(self, world: Simulation) -> Action:
        if self.fits:
            choice = self._search(self._depth or MAX_DEPTH, self._budget)
            self.fits = choice.move != NO_MOVE and (choice.exact or self._depth is not None)
        if not self.fits:
            choice = self._deepen()
        self.exact &= choice.exact
        if self._stalled and not (self.fits or choice.exact or self._mode == ADVERSARIAL):
            # The evaluation sees no way forward, and only an adversary gains by running the clock down.
            greedy = Greedy()
            action = greedy.act(world)
            if not greedy.idle:
                return action
        return Action(target_of(self._game, choice))

    def _deepen(self) -> Choice:
        """Stop as soon as the mover can win the whole stake: a deeper search would only put that off."""
        stake = self._game.line.stake[self._game.root]
        side = self._game.root % 2
        limit = self.expansions + self._budget // _PER_MOVE
        choice = self._search(1, 1)
        for depth in range(2, len(self._tree.frames)):
            second = {ADVERSARIAL: -choice.value, SEMI: choice.other, COOPERATIVE: choice.value}[self._mode]
            if choice.exact or (second if side else choice.value) >= stake:
                break
            deeper = self._search(depth, max(0, limit - self.expansions))
            if deeper.move == NO_MOVE:
                break
            choice = deeper
        return choice

    def _search(self, depth: int, budget: int) -> Choice:
        choice = search_game(self._game, self._tree, self._mode, depth, budget)
        self.expansions += choice.expansions
        return choice


class Contestant(Agent):
    """One side: the search, or a stand-in such as a human."""

    def __init__(self, search: SharedSearch, stand_in: Agent | None = None) -> None:
        self._search = search
        self._stand_in = stand_in

    def act(self, world: Simulation) -> Action:
        before = self._search.expansions
        action = self._stand_in.act(world) if self._stand_in else self._search.best_action(world)
        self.expansions += self._search.expansions - before
        self._search.record(world, action)
        return action
