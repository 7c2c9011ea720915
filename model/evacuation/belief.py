"""What the reports and the roads seen so far say about the other roads."""

from typing import NamedTuple

import numpy as np

from model.errors import InputError
from model.evacuation.buckets import UNKNOWN, Factor, build_buckets, calibrate, sample
from model.evacuation.floods import WEATHERS
from model.evacuation.scenario import Scenario
from model.evacuation.variables import Values, blocked_name, format_values, states, variables
from model.support.arrays import Flags, Floats, Integers

UNSEEN, OPEN, BLOCKED = UNKNOWN, 0, 1  # `seen` holds one of these for each road


class Worlds(NamedTuple):
    blocked: Flags  # (roads, worlds)
    weather: Integers  # (worlds,)


class Belief:
    """Roads are numbered as the scenario lists them. It holds no truth, and serves one thread."""

    def __init__(self, scenario: Scenario, reports: Values) -> None:
        fixed, factors = _factors(scenario, reports)
        self.known = reports | {name: bool(value) for name, value in fixed.items()}
        possible = all(table.any() for _, table in factors)
        number, self.buckets = build_buckets([factor for factor in factors if factor[0]])
        if not (possible and calibrate(self.buckets, np.full(len(number), UNKNOWN))):
            raise InputError(f"these reports cannot all be true: {format_values(reports)}")
        names = list(map(blocked_name, scenario.roads))
        self.variable = np.array([number.get(name, -1) for name in names], np.int64)  # of each road
        self._weather = number["weather"]
        self._free = np.flatnonzero(self.variable >= 0)
        chances = self.chances(np.array([fixed.get(name, UNSEEN) for name in names], np.int64))
        self.at_first = np.where(np.isin(chances, (0, 1)), chances, UNSEEN).astype(np.int64)  # as `seen`

    def evidence(self, seen: Integers) -> Integers:
        evidence = np.full(len(self.buckets.size), UNKNOWN)
        evidence[self.variable[self._free]] = seen[self._free]
        return evidence

    def chances(self, seen: Integers) -> Floats:
        """Each road's chance of being blocked."""
        calibrate(self.buckets, self.evidence(seen))
        chances = seen.astype(float)
        chances[self._free] = self.buckets.marginal[self.variable[self._free], BLOCKED]
        return chances

    def weather(self, seen: Integers) -> Floats:
        calibrate(self.buckets, self.evidence(seen))
        return self.buckets.marginal[self._weather].copy()

    def draw(self, seen: Integers, rng: np.random.Generator, count: int) -> Worlds:
        """Worlds that agree with what was seen. They are a Latin hypercube, which steadies their means."""
        calibrate(self.buckets, self.evidence(seen))
        shape = len(self.buckets.size), count
        uniform = rng.permuted((np.arange(count) + rng.random((shape[0], 1))) / count, axis=1)
        drawn = np.empty(shape, np.int64)
        sample(self.buckets, uniform, drawn)
        blocked = np.repeat(seen[:, None] == BLOCKED, count, axis=1)
        blocked[self._free] = drawn[self.variable[self._free]] & 1
        return Worlds(blocked, drawn[self._weather] % len(WEATHERS))


def _factors(scenario: Scenario, reports: Values) -> tuple[dict[str, int], list[Factor]]:
    """The variables whose value is reported or certain, and the network's tables with those filled in."""
    clues = [int(name.split()[1]) for name in reports if name.startswith("evacuees")]
    fixed: dict[str, int] = {}
    factors: list[Factor] = []
    for name, parents, whole in variables(scenario, clues):
        table = whole[tuple(fixed.get(parent, slice(None)) for parent in parents)]
        free = [parent for parent in parents if parent not in fixed]
        if name == "weather":  # it always stays a variable, so that there is one to ask about
            allowed = [reports.get(name, kind) == kind for kind in WEATHERS]
            factors.append(([name], table * allowed))
        elif name in reports:
            fixed[name] = states(name).index(reports[name])
            factors.append((free, table[..., fixed[name]]))
        elif not table[..., 1].any():
            fixed[name] = 0
        else:
            factors.append(([*free, name], table))
    return fixed, factors
