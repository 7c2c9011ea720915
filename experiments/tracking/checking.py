"""A user's own filter class, run beside the exact one."""

from __future__ import annotations

import random
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Unpack

from experiments.runner.hosting import Compute, hosted
from experiments.runner.options import PATIENCE
from experiments.runner.plugins import AgentSpec, Plugin
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import Stopped, guard
from experiments.tracking.games import Call, Game, random_game, smaller_games
from inference.online import Tracker
from inference.recursions.hmm import ImpossibleEvidence
from model.core.prey_and_predator import Pursue
from model.errors import InputError, check_count, check_probability
from model.keywords import GameKeywords
from model.motions.building import Own
from model.motions.mixture import to_motion
from model.support.options import checked, documents

METHODS = ("observe_survey", "observe_entry", "predict", "belief")

# (nodes, rounds, games), from small to large, so that the first fault is found at the least size that has it.
_SCHEDULE = (
    (2, 3, 30),
    (3, 4, 150),
    (4, 5, 200),
    (5, 6, 150),
    (6, 8, 80),
    (8, 12, 40),
    (15, 30, 15),
    (50, 100, 5),
)


@dataclass(frozen=True)
class Mismatch:
    game: Game
    calls: tuple[Call, ...]  # made after the constructor; the beliefs first differ after the last of them
    exact: dict[Any, float]
    yours: dict[Any, float]  # empty if the filter failed
    failure: str = ""  # what went wrong, if it gave no belief

    @property
    def size(self) -> tuple[int, int, int]:
        return self.game.nodes, len(self.calls), len(self.game.edges)


@dataclass(frozen=True)
class Verdict:
    name: str
    target: str
    tolerance: float
    games: int
    mismatch: Mismatch | None
    transition: str | None = None

    @property
    def passed(self) -> bool:
        return self.mismatch is None


@documents(GameKeywords)
def check(
    filter: AgentSpec,
    *,
    tolerance: float = 1e-9,
    seed: int = 0,
    patience: float = PATIENCE,
    workers: int | None = None,
    **keywords: Unpack[GameKeywords],
) -> Verdict:
    """Compare a class, or "file.py:Class", with the exact filter after every call, on generated games.

    If any probability is off by more than `tolerance`, the verdict holds the smallest such game found.

    seed: fixes the games.
    patience: the seconds after which one call to your class counts as hung.
    workers: with 1, your class runs in this process.
    """
    options = checked(keywords, GameKeywords)
    transition = options.get("transition")
    motion = to_motion(transition or "walk")
    if isinstance(motion, Own):
        raise InputError("the games are on generated graphs, so `transition=` must be a named motion")
    target = options["target"] = "predator" if isinstance(motion, Pursue) else options.get("target", "prey")
    if Game(((1, 2),), 1, None, ()).model(options).chain.states > 2:
        raise InputError("your filter is told no parameters and no behaviour, so give one value for each")
    plugin, compute = Plugin.of(filter), Compute(workers, None, patience)
    trial = _Trial(
        plugin, options, check_probability("`tolerance=`", tolerance), check_count("`seed=`", seed, 0)
    )
    return Verdict(
        plugin.name, target, tolerance, *hosted(trial.run, [plugin], compute), transition and str(motion)
    )


class _Trial:
    current: Mismatch  # what to report if the call in progress fails

    def __init__(self, plugin: Plugin, options: dict[str, Any], tolerance: float, seed: int) -> None:
        self._plugin, self._options, self._tolerance, self._seed = plugin, options, tolerance, seed

    def run(self) -> tuple[int, Mismatch | None]:
        """The games played, and the smallest mismatch."""
        self._class, self._call = self._plugin.load(*METHODS), guard(self._plugin.name)
        self._games = 0
        seed_generators(self._seed)
        try:
            mismatch = self._search(random.Random(self._seed))
        except Stopped as error:
            mismatch = _cut(replace(self.current, failure=f"it {error}"))
        return self._games, mismatch

    def _search(self, draw: random.Random) -> Mismatch | None:
        for nodes, rounds, games in _SCHEDULE:
            self._games += games
            results = (self._play(random_game(nodes, rounds, self._options, draw)) for _ in range(games))
            if found := sorted((result for result in results if result), key=lambda result: result.size):
                return min(map(self._shrink, found[:5]), key=lambda result: result.size)
        return None

    def _shrink(self, mismatch: Mismatch) -> Mismatch:
        while smaller := next(filter(None, map(self._play, smaller_games(mismatch.game))), None):
            mismatch = smaller
        return mismatch

    def _play(self, game: Game) -> Mismatch | None:
        calls = tuple(game.calls())
        mismatch = self._compare(game, calls, self._exact_beliefs(game, calls))
        return mismatch and _cut(mismatch)

    def _compare(
        self, game: Game, calls: tuple[Call, ...], beliefs: list[dict[Any, float]]
    ) -> Mismatch | None:
        yours: Any = None
        for done, exact in enumerate(beliefs):
            self.current = Mismatch(game, calls[:done], exact, {})
            try:
                if done:
                    method, arguments = calls[done - 1]
                    self._call(getattr(yours, method), *arguments)
                else:
                    yours = self._call(
                        self._class, game.graph(), self._options["target"], game.agent, game.start
                    )
                answer = self._call(yours.belief)
            except Stopped:
                raise
            except InputError as error:
                return replace(self.current, failure=f"it raised {error}")
            try:
                belief = {node: float(probability) for node, probability in answer.items()}
            except (AttributeError, TypeError, ValueError):
                failure = f"belief() returned {answer!r:.60}; expected a mapping from node to probability"
                return replace(self.current, failure=failure)
            if differing(exact, belief, self._tolerance):
                return replace(self.current, yours=belief)
        return None

    def _exact_beliefs(self, game: Game, calls: tuple[Call, ...]) -> list[dict[Any, float]]:
        """At the start and after each call, for as long as the evidence is possible."""
        beliefs = []
        with suppress(ImpossibleEvidence):
            tracker = Tracker(game.model(self._options), agent=game.agent)
            beliefs.append(tracker.belief())
            for method, arguments in calls:
                getattr(tracker, method)(*arguments)
                beliefs.append(tracker.belief())
        return beliefs


def differing(exact: dict[Any, float], yours: dict[Any, float], tolerance: float) -> list[Any]:
    """The nodes on which two beliefs disagree. A node left out counts 0, and NaN agrees with nothing."""
    return [node for node in exact | yours if not abs(exact.get(node, 0) - yours.get(node, 0)) <= tolerance]


def _cut(mismatch: Mismatch) -> Mismatch:
    """Drop the events that were never reached."""
    reached = sum(method != "predict" for method, _ in mismatch.calls)
    return replace(mismatch, game=replace(mismatch.game, events=mismatch.game.events[:reached]))
