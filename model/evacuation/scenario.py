"""A road network with its people, its shelters and its deadline."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from types import MappingProxyType

from model.errors import InputError, check_count

MAX_VERTICES = 1_000_000
MAX_PEOPLE = 10**9  # at one vertex
LIGHTEST, HEAVIEST = 1e-9, 1e15

Road = tuple[int, int]


@dataclass(frozen=True, repr=False)
class Scenario:
    """Read-only once built. Each road is then listed once, lower end first, and nobody waits at a shelter."""

    vertices: range
    roads: Mapping[Road, float]
    people: Mapping[int, int]
    shelters: Collection[int]
    deadline: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.vertices, range) or self.vertices.step != 1:
            raise InputError("vertices must be a range, such as range(1, 6)")
        check_count("the number of vertices", len(self.vertices), 1, MAX_VERTICES)
        for vertex in {*self.people, *self.shelters, *(end for road in self.roads for end in road)}:
            self.check_vertex(vertex)
        roads: dict[Road, float] = {}
        for (a, b), weight in self.roads.items():
            add_road(roads, int(a), int(b), weight)
        shelters = frozenset(map(int, self.shelters))
        people = {int(vertex): check_people(count) for vertex, count in sorted(self.people.items())}
        waiting = {vertex: count for vertex, count in people.items() if count and vertex not in shelters}
        object.__setattr__(self, "roads", MappingProxyType(dict(sorted(roads.items()))))
        object.__setattr__(self, "people", MappingProxyType(waiting))
        object.__setattr__(self, "shelters", shelters)
        if self.deadline is not None:
            object.__setattr__(self, "deadline", check_amount("the deadline", self.deadline))

    def check_vertex(self, vertex: int, name: str = "vertex") -> int:
        if not (isinstance(vertex, int | Integral) and int(vertex) in self.vertices):
            first, last = self.vertices[0], self.vertices[-1]
            raise InputError(f"there is no {name} {vertex!r}; expected a vertex from {first} to {last}")
        return int(vertex)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Scenario, (self.vertices, dict(self.roads), dict(self.people), self.shelters, self.deadline)

    def __repr__(self) -> str:
        return (
            f"<Scenario of {len(self.vertices)} vertices, {sum(self.people.values())} people at "
            f"{len(self.people)} sites, {len(self.shelters)} shelters and deadline {self.deadline}>"
        )


def add_road(roads: dict[Road, float], a: int, b: int, weight: float) -> None:
    """A repeated road keeps its lowest weight."""
    if a == b:
        raise InputError(f"a road joins vertex {a} to itself; expected two different vertices")
    if not (isinstance(weight, float | Real) and LIGHTEST <= weight <= HEAVIEST):
        raise InputError(f"a weight must be positive, from {LIGHTEST:g} to {HEAVIEST:g}, not {weight!r}")
    road = (a, b) if a < b else (b, a)
    roads[road] = min(float(weight), roads.get(road, HEAVIEST))


def check_people(count: int) -> int:
    return check_count("the number of people", count, 0, MAX_PEOPLE)


def check_amount(name: str, value: float) -> float:
    if not (isinstance(value, Real) and 0 <= value <= HEAVIEST):
        raise InputError(f"{name} must be a number from 0 to {HEAVIEST:g}, not {value!r}")
    return float(value)


def plain(number: float) -> str:
    """A time or a weight as people write it: 3, not 3.0."""
    return repr(float(number)).removesuffix(".0")
