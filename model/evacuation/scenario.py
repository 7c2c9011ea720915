"""A road network with its people, its shelters and its deadline; and its file, of one statement a line."""

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any

from model.errors import InputError, check_count
from model.evacuation.floods import Floods, Road, check_chance, check_cut, check_weather
from model.io.text import FilePath, read_text

MAX_VERTICES = 1_000_000
MAX_PEOPLE = 10**9  # at one vertex
LIGHTEST, HEAVIEST = 1e-9, 1e15

_WHOLE = r"([-+]?[0-9]{1,18})"
_NUMBER = r"([-+]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:E[-+]?[0-9]{1,3})?)"
_COUNT = re.compile(rf"[VT] {_WHOLE}")
# A road's own number, as in E3, means nothing.
_ROAD = re.compile(rf"E[0-9]* {_WHOLE} {_WHOLE} (?:W ?)?{_NUMBER}(?: B ?{_NUMBER})?")
_PLACE = re.compile(rf"V {_WHOLE}(?: F ?{_NUMBER})?( S)?(?: (?:P|EV) ?{_WHOLE})?( S)?(?: F ?{_NUMBER})?( S)?")
_SHELTER = re.compile(rf"SHELTER {_WHOLE}")
_START = re.compile(rf"START {_WHOLE}")
_DEADLINE = re.compile(rf"(?:D|DEADLINE) {_NUMBER}")
_WEATHER = re.compile(rf"W {_NUMBER} {_NUMBER} {_NUMBER}")
_CUT = re.compile(rf"CUT {_NUMBER}")
_LEAK = re.compile(rf"LEAK {_NUMBER}")
_EXPECTED = {
    "V": "'#V COUNT', '#V VERTEX P PEOPLE' or '#V VERTEX S', in whole numbers, or '#V VERTEX F CHANCE'",
    "T": "'#T COUNT'",
    "E": "'#E VERTEX VERTEX WEIGHT', such as '#E 1 2 W1.5', and perhaps a chance, such as 'B0.3'",
    "D": "'#D DEADLINE', such as '#D 20.5'",
    "W": "the chances of three weathers, such as '#W 0.5 0.3 0.2', or '#E' for a road",
    "CUT": "a number, as in '#CUT 4'",
    "LEAK": "a chance, as in '#LEAK 0.001'",
    "START": "'#Start VERTEX'",
    "SHELTER": "'#Shelter VERTEX'",
    "DEADLINE": "'#Deadline TIME'",
}


@dataclass(frozen=True, repr=False)
class Scenario:
    """Read-only once built. Each road is then listed once, lower end first, and nobody waits at a shelter."""

    vertices: range
    roads: Mapping[Road, float]
    people: Mapping[int, int]
    shelters: Collection[int]
    deadline: float | None = None
    start: int | None = None  # of a vehicle that is given none; without it, the lowest vertex
    floods: Floods | None = None  # without them, every road is open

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
        if self.start is not None:
            object.__setattr__(self, "start", self.check_vertex(self.start, "start"))
        if self.floods is not None:
            self._check_floods(self.floods)

    def _check_floods(self, floods: Floods) -> None:
        if not isinstance(floods, Floods):
            raise InputError(f"floods must be a Floods, not a {type(floods).__name__}")
        for vertex in floods.flooding:
            self.check_vertex(vertex)
        for a, b in floods.blockage.keys() - self.roads.keys():
            raise InputError(f"there is no road {a}-{b} to be blocked")

    def start_at(self, given: int | None) -> int:
        """Where a vehicle starts."""
        start = self.start if given is None else given
        return self.vertices[0] if start is None else self.check_vertex(start, "start")

    def check_vertex(self, vertex: int, name: str = "vertex") -> int:
        if not (isinstance(vertex, int | Integral) and int(vertex) in self.vertices):
            first, last = self.vertices[0], self.vertices[-1]
            raise InputError(f"there is no {name} {vertex!r}; expected a vertex from {first} to {last}")
        return int(vertex)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        places = self.vertices, dict(self.roads), dict(self.people), self.shelters
        return Scenario, (*places, self.deadline, self.start, self.floods)

    def __repr__(self) -> str:
        return (
            f"<Scenario of {len(self.vertices)} vertices, {sum(self.people.values())} people at "
            f"{len(self.people)} sites, {len(self.shelters)} shelters and deadline {self.deadline}"
            f"{', with floods' if self.floods else ''}>"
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


def road_labels(scenario: Scenario) -> list[str]:
    return [f"{a}-{b}" for a, b in scenario.roads]


def read_scenario(path: FilePath) -> Scenario:
    return parse_scenario(read_text(path, max_megabytes=64), path)


def as_scenario(scenario: Scenario | FilePath) -> Scenario:
    return scenario if isinstance(scenario, Scenario) else read_scenario(scenario)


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
    floods = draft.floods()
    if not draft.shelters and (draft.people or not floods):  # a file may hold only a network, to be asked
        warnings.warn(f"{source} has no shelter, so nobody can be saved", stacklevel=2)
    return Scenario(vertices, draft.roads, draft.people, draft.shelters, draft.deadline, draft.start, floods)


def format_scenario(scenario: Scenario | FilePath) -> str:
    """The text of a file for this scenario."""
    scenario = as_scenario(scenario)
    lines = [f"#V {len(scenario.vertices)}"]
    if scenario.vertices[0] not in (0, 1):
        raise InputError(f"a scenario file counts vertices from 0 or 1, not from {scenario.vertices[0]}")
    if scenario.vertices[0] == 0:
        lines += [] if 0 in scenario.people else ["#V 0 P 0 ; vertices count from 0"]
    blockage = scenario.floods.blockage if scenario.floods else {}
    for (a, b), weight in scenario.roads.items():
        chance = f" B{plain(blockage[a, b])}" if (a, b) in blockage else ""
        lines.append(f"#E {a} {b} W{plain(weight)}{chance}")
    lines += [f"#V {vertex} P {count}" for vertex, count in scenario.people.items()]
    lines += [f"#V {vertex} S" for vertex in sorted(scenario.shelters)]
    lines += [] if scenario.deadline is None else [f"#D {plain(scenario.deadline)}"]
    lines += [] if scenario.start is None else [f"#Start {scenario.start}"]
    if floods := scenario.floods:
        lines += [f"#V {vertex} F {plain(chance)}" for vertex, chance in floods.flooding.items()]
        lines.append(f"#W {' '.join(map(plain, floods.weather))}")
        lines += [f"#CUT {plain(floods.cut)}", f"#LEAK {plain(floods.leak or 0)}"]
    return "\n".join(lines) + "\n"


@dataclass
class _Draft:
    count: int | None = None
    deadline: float | None = None
    start: int | None = None
    roads: dict[Road, float] = field(default_factory=dict)
    blockage: dict[Road, float] = field(default_factory=dict)
    flooding: dict[int, float] = field(default_factory=dict)
    storm: dict[str, Any] = field(default_factory=dict)  # the other keywords of Floods
    people: dict[int, int] = field(default_factory=dict)
    shelters: set[int] = field(default_factory=set)
    first_mention: dict[int, int] = field(default_factory=dict)  # from vertex to line

    def add(self, statement: str, line: int) -> None:
        words = statement.removeprefix("#").lstrip().upper()
        if match := _ROAD.fullmatch(words):
            a, b = sorted([self._mention(match[1], line), self._mention(match[2], line)])
            self._add_road((a, b), float(match[3]), match[4])
        elif match := _COUNT.fullmatch(words):
            _check_unchanged("the number of vertices", self.count, int(match[1]))
            self.count = check_count("the number of vertices", int(match[1]), 1, MAX_VERTICES)
        elif match := _PLACE.fullmatch(words):
            vertex = self._mention(match[1], line)
            self._add_place(vertex, match[4], any(match.group(3, 5, 7)))
            for chance in map(float, filter(None, match.group(2, 6))):
                _check_unchanged(f"F of vertex {vertex}", self.flooding.get(vertex), chance)
                self.flooding[vertex] = check_chance("F", chance)
        elif match := _SHELTER.fullmatch(words):
            self.shelters.add(self._mention(match[1], line))
        elif match := _START.fullmatch(words):
            _check_unchanged("the start", self.start, int(match[1]))
            self.start = self._mention(match[1], line)
        elif match := _WEATHER.fullmatch(words):
            self._set("weather", check_weather(list(map(float, match.groups()))))
        elif match := _CUT.fullmatch(words):
            self._set("cut", check_cut(float(match[1])))
        elif match := _LEAK.fullmatch(words):
            self._set("leak", check_chance("LEAK", float(match[1])))
        elif match := _DEADLINE.fullmatch(words):
            _check_unchanged("the deadline", self.deadline, float(match[1]))
            self.deadline = check_amount("the deadline", float(match[1]))
        else:
            expected = _EXPECTED.get(
                words.partition(" ")[0].rstrip("0123456789"),
                "#V, #E, #D, #W, #CUT, #LEAK, or a comment after ';'",
            )
            raise InputError(f"unsupported statement {statement[:60]!r}; expected {expected}")

    def _mention(self, vertex: str, line: int) -> int:
        self.first_mention.setdefault(int(vertex), line)
        return int(vertex)

    def _set(self, name: str, value: object) -> None:
        if self.storm.setdefault(name, value) != value:
            raise InputError(f"the {name} was already given as {self.storm[name]}, and here is {value}")

    def _add_road(self, road: Road, weight: float, blockage: str | None) -> None:
        chance = None if blockage is None else check_chance("B", float(blockage))
        if road in self.roads and self.blockage.get(road) != chance:
            raise InputError("the road {}-{} is repeated with a different B; expected the same".format(*road))
        add_road(self.roads, *road, weight)
        if chance is not None:
            self.blockage[road] = chance

    def _add_place(self, vertex: int, people: str | None, shelter: bool) -> None:
        if shelter:
            self.shelters.add(vertex)
        if people is not None:
            if vertex in self.people:
                raise InputError(f"vertex {vertex} already has its people listed; expected one total")
            self.people[vertex] = check_people(int(people))

    def floods(self) -> Floods | None:
        given = self.blockage or self.flooding or self.storm
        return Floods(self.blockage, self.flooding, **self.storm) if given else None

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
