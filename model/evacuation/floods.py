"""The chances that a scenario gives its storm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from types import MappingProxyType

from model.errors import InputError

Road = tuple[int, int]

WEATHERS = ("mild", "stormy", "extreme")
_LEAK = 0.001  # the default, where any vertex has a chance of flooding


@dataclass(frozen=True)
class Floods:
    """Read-only once built. The fields are a file's B, F, #W, #CUT and #LEAK."""

    blockage: Mapping[Road, float] = field(default_factory=dict)  # whatever else happens
    flooding: Mapping[int, float] = field(default_factory=dict)  # in mild weather
    weather: Sequence[float] = (1.0, 0.0, 0.0)
    cut: float = 0.6  # a flooded end blocks a road of weight w with the chance cut / w
    leak: float | None = None  # the chance of an effect that has no cause

    def __post_init__(self) -> None:
        blockage: dict[Road, float] = {}
        for (a, b), chance in self.blockage.items():
            if blockage.setdefault((min(a, b), max(a, b)), check_chance("B", chance)) != chance:
                raise InputError(f"the road {a}-{b} has two different chances of being blocked")
        flooding = {vertex: check_chance("F", chance) for vertex, chance in self.flooding.items()}
        leak = _LEAK * bool(flooding) if self.leak is None else self.leak
        object.__setattr__(self, "blockage", MappingProxyType(dict(sorted(blockage.items()))))
        object.__setattr__(self, "flooding", MappingProxyType(dict(sorted(flooding.items()))))
        object.__setattr__(self, "weather", check_weather(self.weather))
        object.__setattr__(self, "cut", check_cut(self.cut))
        object.__setattr__(self, "leak", check_chance("LEAK", leak))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Floods, (dict(self.blockage), dict(self.flooding), self.weather, self.cut, self.leak)


def check_chance(name: str, chance: float) -> float:
    if not (isinstance(chance, Real) and 0 <= chance <= 1):
        raise InputError(f"{name} must be a chance from 0 to 1, not {chance!r}")
    return float(chance)


def check_cut(cut: float) -> float:
    if not (isinstance(cut, Real) and 0 <= cut < float("inf")):
        raise InputError(f"CUT must be a number from 0 up, not {cut!r}")
    return float(cut)


def check_weather(chances: Sequence[float]) -> tuple[float, ...]:
    checked = tuple(check_chance("a weather's chance", chance) for chance in chances)
    if len(checked) != len(WEATHERS) or abs(sum(checked) - 1) > 1e-9:
        given = " + ".join(f"{chance:g}" for chance in checked)
        raise InputError(f"expected chances of mild, stormy and extreme weather that sum to 1, not {given}")
    return checked
