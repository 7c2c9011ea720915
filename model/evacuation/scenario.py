"""A road network with its people, its shelters and its deadline; and its file, of one statement a line."""

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from types import MappingProxyType

from model.errors import InputError, check_count
from model.io.text import FilePath, read_text

MAX_VERTICES = 1_000_000
MAX_PEOPLE = 10**9  # at one vertex
LIGHTEST, HEAVIEST = 1e-9, 1e15

Road = tuple[int, int]

_WHOLE = r"([-+]?[0-9]{1,18})"
_NUMBER = r"([-+]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:E[-+]?[0-9]{1,3})?)"
_COUNT = re.compile(rf"[VT] {_WHOLE}")
_ROAD = re.compile(rf"E[0-9]* {_WHOLE} {_WHOLE} (?:W ?)?{_NUMBER}")  # a road's number means nothing
_PLACE = re.compile(rf"V {_WHOLE}( S)?(?: P ?{_WHOLE})?( S)?")
_DEADLINE = re.compile(rf"D {_NUMBER}")
_EXPECTED = {
    "V": "'#V COUNT', '#V VERTEX P PEOPLE' or '#V VERTEX S', in whole numbers",
    "T": "'#T COUNT'",
    "E": "'#E VERTEX VERTEX WEIGHT', such as '#E 1 2 W1.5'",
    "D": "'#D DEADLINE', such as '#D 20.5'",
}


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


def read_scenario(path: FilePath) -> Scenario:
    return parse_scenario(read_text(path, max_megabytes=64), path)


def parse_scenario(text: str, source: FilePath = "the scenario") -> Scenario:
    draft = _Draft()
    for number, line in enumerate(text.split("\n"), 1):
        statement = " ".join(line.partition(";")[0].split())
        try:
            if statement:
                draft.add(statement, number)
        except InputError as error:
            raise InputError.at(source, number, str(error)) from None
    vertices = draft.vertices(source)
    if not draft.shelters:
        warnings.warn(f"{source} has no shelter, so nobody can be saved", stacklevel=2)
    return Scenario(vertices, draft.roads, draft.people, draft.shelters, draft.deadline)


def format_scenario(scenario: Scenario) -> str:
    """The text of a file for this scenario."""
    lines = [f"#V {len(scenario.vertices)}"]
    if scenario.vertices[0] not in (0, 1):
        raise InputError(f"a scenario file counts vertices from 0 or 1, not from {scenario.vertices[0]}")
    if scenario.vertices[0] == 0:
        lines += [] if 0 in scenario.people else ["#V 0 P 0 ; vertices count from 0"]
    lines += [f"#E {a} {b} W{plain(weight)}" for (a, b), weight in scenario.roads.items()]
    lines += [f"#V {vertex} P {count}" for vertex, count in scenario.people.items()]
    lines += [f"#V {vertex} S" for vertex in sorted(scenario.shelters)]
    lines += [] if scenario.deadline is None else [f"#D {plain(scenario.deadline)}"]
    return "\n".join(lines) + "\n"


@dataclass
class _Draft:
    count: int | None = None
    deadline: float | None = None
    roads: dict[Road, float] = field(default_factory=dict)
    people: dict[int, int] = field(default_factory=dict)
    shelters: set[int] = field(default_factory=set)
    first_mention: dict[int, int] = field(default_factory=dict)  # from vertex to line

    def add(self, statement: str, line: int) -> None:
        words = statement.removeprefix("#").lstrip().upper()
        if match := _ROAD.fullmatch(words):
            ends = self._mention(match[1], line), self._mention(match[2], line)
            add_road(self.roads, *ends, float(match[3]))
        elif match := _COUNT.fullmatch(words):
            _check_unchanged("the number of vertices", self.count, int(match[1]))
            self.count = check_count("the number of vertices", int(match[1]), 1, MAX_VERTICES)
        elif match := _PLACE.fullmatch(words):
            self._add_place(self._mention(match[1], line), match[3], bool(match[2] or match[4]))
        elif match := _DEADLINE.fullmatch(words):
            _check_unchanged("the deadline", self.deadline, float(match[1]))
            self.deadline = check_amount("the deadline", float(match[1]))
        else:
            expected = _EXPECTED.get(
                words.partition(" ")[0].rstrip("0123456789"), "#V, #E, #D, or a comment after ';'"
            )
            raise InputError(f"unsupported statement {statement[:60]!r}; expected {expected}")

    def _mention(self, vertex: str, line: int) -> int:
        self.first_mention.setdefault(int(vertex), line)
        return int(vertex)

    def _add_place(self, vertex: int, people: str | None, shelter: bool) -> None:
        if shelter:
            self.shelters.add(vertex)
        if people is not None:
            if vertex in self.people:
                raise InputError(f"vertex {vertex} already has its people listed; expected one total")
            self.people[vertex] = check_people(int(people))

    def vertices(self, source: FilePath) -> range:
        """They count from 0 if the file mentions vertex 0, and otherwise from 1."""
        if self.count is None:
            raise InputError.at(source, 1, "the number of vertices is missing; expected '#V COUNT'")
        first = 0 if 0 in self.first_mention else 1
        vertices = range(first, first + self.count)
        for vertex, line in self.first_mention.items():
            if vertex not in vertices:
                reason = "" if first else f", since line {self.first_mention[0]} mentions vertex 0"
                expected = f"expected {first} to {vertices[-1]}{reason}"
                raise InputError.at(
                    source, line, f"vertex {vertex} is outside the declared count; {expected}"
                )
        return vertices


def _check_unchanged(name: str, before: float | None, now: float) -> None:
    if before is not None and before != now:
        raise InputError(f"{name} was already given as {plain(before)}, and here is {plain(now)}")
