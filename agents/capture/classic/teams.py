"""Who plays with whom."""

from typing import Any, NamedTuple

from agents.capture.classic.attackers import GoalAndAvoid, Goals, NearestFood, Tour
from agents.capture.classic.defenders import Entries, PatrolTree
from agents.capture.classic.learner import LEARNT, Learning, QLearner, read_weights
from agents.capture.classic.roles import Pair
from agents.capture.classic.weighted import Weighted
from agents.capture.classic.window import ValueIteration
from model.errors import InputError, check_count


class NearestTeam(Pair):
    roles = NearestFood, PatrolTree
    Options = NearestFood.Options


class TourTeam(Pair):
    roles = Tour, PatrolTree


class WeightedTeam(Pair):
    roles = Weighted, PatrolTree
    Options = Weighted.Options

    @classmethod
    def prepare(cls, options: Any) -> Any:
        check_count("expansions", options.expansions, 1, 1_000_000)
        return super().prepare(options)


class GoalsTeam(Pair):
    roles = Goals, PatrolTree
    Options = Goals.Options


class AStarTeam(Pair):
    roles = GoalAndAvoid, Entries
    Options = GoalAndAvoid.Options


class QLearningTeam(Pair):
    roles = QLearner, Entries

    class Options(NamedTuple):
        weights: str = str(LEARNT)

    @classmethod
    def prepare(cls, options: Any) -> Learning:
        return Learning(read_weights(options.weights))


class HybridTeam(Pair):
    roles = ValueIteration, Entries
    Options = ValueIteration.Options

    @classmethod
    def prepare(cls, options: Any) -> Any:
        if options.window < 3 or options.window % 2 == 0:
            raise InputError(f"window must be an odd number of at least 3, not {options.window}")
        for key in ("discount", "decay"):
            if not 0 < getattr(options, key) < 1:
                raise InputError(f"{key} must lie between 0 and 1, not {getattr(options, key)}")
        return super().prepare(options)


class MdpTeam(HybridTeam):
    roles = ValueIteration, ValueIteration  # type: ignore[assignment]
