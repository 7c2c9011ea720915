"""The planner's constants. `pursuit chase tune` searches around them."""

from typing import NamedTuple


class Tuning(NamedTuple):
    discount: float = 0.95  # of risk, each round: about the chance that the game goes on
    impatience: float = 1e-3  # the cost of a long game, as a risk
    impatience_in_sight: float = 1e-4  # the same with the prey in sight, when games are short anyway
    impatience_with_defect: float = 5e-3  # and with a defective drone, when every round is risky
    pull_decay: float = 0.5  # how fast the prey's pull fades, for each edge of distance
    pull_share: float = 0.3  # of a plan's chance of a catch, what comes from pull and not from its route
    curiosity: float = 1e-5  # the worth, as a risk, of finding the prey
    exploration: float = 0.15  # the share of random moves in rehearsal
