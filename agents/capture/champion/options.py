"""The champion's numbers. Values are in banked dots, and times in one agent's moves."""

from dataclasses import make_dataclass
from typing import NamedTuple, cast

from model.compiled.records import Record
from model.errors import InputError


class Options(NamedTuple):
    # Belief
    temper: float = 0.7  # the belief is raised to this power, since opponents defy any model
    drift: float = 2.0  # how much likelier a step towards the border is than another
    # The raid
    horizon: int = 36
    discount: float = 0.965
    bite: float = 0.8  # the share of a dot's worth that is earned by eating it, before it is banked
    deep: float = 0.02  # added to a dot's worth for each step from home
    trust: float = 0.9  # that the teammate will eat what it plans to
    capsule: float = 0.4  # the cost of using one up
    rescue: float = 1.0  # the share of a cut-off teammate's load that a capsule saves
    boredom: float = 0.02  # the cost of a cell for each recent visit
    restless: float = 0.2  # the same, for the next step alone, once the raider paces to and fro
    crowding: float = 0.02  # and for lying near the teammate
    chase: bool = True  # whether a plan expects ghosts to move
    decoy: int = 6  # a ghost this near the teammate is busy with it
    # The race
    trials: int = 2400  # changes to the tours that are tried in a turn
    clear: int = 5  # a ghost this near interrupts a tour
    free: int = 15  # one that is scared for longer does not count
    intercept: int = 5  # a race is given up when we are this far behind
    # The guard
    depth: int = 5  # single moves searched against an opponent whose cell is known
    softness: float = 1.5  # steps over which a race goes from won to lost
    capsule_threat: float = 10.0  # a race to a capsule, against one to a dot
    breach: float = 14.0  # the cost of being late for any capsule
    escape: float = 2.5  # of an open way home, for each dot carried
    pressure: float = 1.5  # of each step between guard and invader
    territory: float = 0.15  # of each cell that the invader would reach first
    in_line: float = 0.2  # what is left of a lost race, with a guard standing in the way
    kill: float = 10.0
    # Roles
    adapt: bool = True  # without it, one agent always raids and the other guards
    safe_lead: int = 18  # both guard from here on
    per_capsule: int = 10  # and so much later for each capsule that the opponents may yet eat
    spree: int = 14  # a raider stays out while the ghosts are scared for longer
    scared: int = 10  # a guard that is scared for longer raids instead
    slack: int = 8  # the guard raids while every attacker is this much further from the border
    join: float = 0.2  # the raider helps to guard if its route is worth under this share of the dots at stake
    rebirth: int = 6  # a scared guard lets itself be eaten to save this many moves of fright
    # A standoff
    patience: int = 20  # it begins after this long with no lead and no dot banked
    stall: int = 60  # and after this long the guard raids too
    feint: int = 16  # how long both raiders make for one door
    bait: float = 0.03  # the worth of a step abroad, which keeps a ghost busy
    lock: bool = True  # whether to keep a lead by standing in the doors


_OptionsRecord = make_dataclass("_OptionsRecord", Options._fields, bases=(Record,), frozen=True)

_USUAL = (0, 100_000)
_LIMITS = {
    "horizon": (1, 200),
    "depth": (1, 12),
    "discount": (0.5, 1),
    **dict.fromkeys(("temper", "drift", "softness"), (0.01, 10)),
    **dict.fromkeys(("bite", "trust", "in_line"), (0, 1)),
}


def check_options(options: Options) -> Options:
    for name, value in options._asdict().items():
        low, high = _LIMITS.get(name, _USUAL)
        if not low <= value <= high:
            raise InputError(f"{name} must be from {low:,} to {high:,}, not {value}")
    return options


def for_kernels(options: Options) -> Options:
    """The same fields in a `Record`, which compiles much sooner than a long tuple."""
    return cast(Options, _OptionsRecord(*options))
