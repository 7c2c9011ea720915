"""The variables of the floods' Bayesian network: their names, their parents and their tables.

weather → flooded v → blocked a b → evacuees v
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from model.errors import InputError
from model.evacuation.floods import WEATHERS, Floods, Road
from model.evacuation.scenario import Scenario
from model.support.arrays import Floats

MAX_SIZE = 50_000  # vertices, and roads
MAX_DEGREE = 20  # the table of `evacuees` doubles with each road
_LONG_ROAD = 4  # past this weight, a blocked road is likelier to strand people
_STRANDS = (0.4, 0.8)
_ANSWERS = {"no": False, "false": False, "0": False, "yes": True, "true": True, "1": True}
_NAME = re.compile(r"weather|(?:flooded|evacuees) [0-9]{1,18}|blocked [0-9]{1,18}[ -][0-9]{1,18}")

Values = dict[str, bool | str]  # by the variables' names
Given = Mapping[str, Any] | Iterable[str] | str | None  # the same, or as texts such as "blocked 2 7=no"


class Variable(NamedTuple):
    name: str
    parents: list[str]
    table: Floats  # an axis for each parent, and last its own


def states(name: str) -> tuple[bool | str, ...]:
    return WEATHERS if name == "weather" else (False, True)


def blocked_name(road: Road) -> str:
    return "blocked {} {}".format(*road)


def variables(scenario: Scenario, clues: Iterable[int]) -> Iterator[Variable]:
    """Parents come before their children. Only the vertices in `clues` get their `evacuees`."""
    if (size := max(len(scenario.vertices), len(scenario.roads))) > MAX_SIZE:
        raise InputError(f"floods take at most {MAX_SIZE:,} vertices and as many roads, not {size:,}")
    floods = scenario.floods or Floods()
    leak = floods.leak or 0.0
    yield Variable("weather", [], np.array(floods.weather))
    for vertex in scenario.vertices:
        chances = np.minimum(1, floods.flooding.get(vertex, 0.0) * np.array([1, 2, 3]))
        yield _yes_or_no(f"flooded {vertex}", ["weather"], chances)
    roads_at = defaultdict(list)
    for road, weight in scenario.roads.items():
        for end in road:
            roads_at[end].append(road)
        if road in floods.blockage:
            yield _yes_or_no(blocked_name(road), [], np.array(floods.blockage[road]))
        else:
            ends = [f"flooded {end}" for end in road]
            yield _noisy_or(blocked_name(road), dict.fromkeys(ends, min(1, floods.cut / weight)), leak)
    for vertex in clues:
        if (degree := len(roads_at[vertex])) > MAX_DEGREE:
            raise InputError(f"the network takes {MAX_DEGREE} roads at a vertex, and {vertex} has {degree}")
        causes = {
            blocked_name(road): _STRANDS[scenario.roads[road] > _LONG_ROAD] for road in roads_at[vertex]
        }
        yield _noisy_or(f"evacuees {vertex}", causes, leak)


def _noisy_or(name: str, causes: Mapping[str, float], leak: float) -> Variable:
    """Each cause that is present acts independently. The leak acts only when none is."""
    spared = reduce(np.multiply.outer, ([1, 1 - chance] for chance in causes.values()), np.array(1.0))
    chances = np.array(1 - spared)
    chances.flat[0] = leak
    return _yes_or_no(name, list(causes), chances)


def _yes_or_no(name: str, parents: list[str], chances: Floats) -> Variable:
    table = np.empty((*chances.shape, 2))
    table[..., 0] = 1 - chances
    table[..., 1] = chances
    return Variable(name, parents, table)


def read_values(scenario: Scenario, given: Given) -> Values:
    """Reports or a query, under the network's own names."""
    values: Values = {}
    for words, answer in _pairs(given):
        name = _read_name(scenario, str(words))
        answers: Mapping[str, bool | str] = (
            {kind: kind for kind in WEATHERS} if name == "weather" else _ANSWERS
        )
        value = answers.get(str(answer).strip().lower())
        if value is None:
            expected = "mild, stormy or extreme" if name == "weather" else "yes or no"
            raise InputError(f"{name} must be {expected}, not {answer!r:.60}")
        if values.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice, with different values")
    return values


def format_values(values: Values) -> str:
    words = {False: "no", True: "yes"} | {kind: kind for kind in WEATHERS}
    return ", ".join(f"{name}={words[value]}" for name, value in values.items())


def _pairs(given: Given) -> Iterator[tuple[Any, Any]]:
    if isinstance(given, Mapping):
        yield from given.items()
        return
    for text in given if isinstance(given, list | tuple) else [] if given is None else [given]:
        for part in str(text).split(","):
            name, equals, answer = part.partition("=")
            if not equals:
                raise InputError(
                    f"expected a variable and its value, as in 'blocked 2 7=no', not {part!r:.60}"
                )
            yield name, answer


def _read_name(scenario: Scenario, text: str) -> str:
    words = " ".join(text.lower().split())
    if not _NAME.fullmatch(words):
        expected = "weather, flooded VERTEX, evacuees VERTEX or blocked VERTEX VERTEX"
        raise InputError(f"there is no variable {text!r:.60}; expected {expected}")
    kind, *numbers = words.replace("-", " ").split()
    vertices = tuple(sorted(scenario.check_vertex(int(number)) for number in numbers))
    if kind == "blocked" and vertices not in scenario.roads:
        raise InputError("there is no road between {} and {}".format(*vertices))
    return " ".join([kind, *map(str, vertices)])
