"""The keywords of a search."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Any, TypedDict

from experiments.runner.options import OverwriteOption, SeedOption
from model.core.parameters import PROBABILITY, Quantity
from model.errors import InputError
from model.maps.quantities import DURATION
from model.support.options import Option, counting

MOST_SEARCHERS = 100
MOST_ROUNDS = 10_000
WALKING_SPEED = 4.0  # km/h

_SPEED = Quantity("a number of km/h from 0 to a million", 0, 1e6)
_RANGE = Quantity("a number of metres from 0 to 100,000", 0, 1e5)
_DISCOUNT = Quantity("above 0 and at most 1", 0, 1, positive=True)


def _for_each(quantity: Quantity, help: str, metavar: str, default_text: str) -> Option:
    """A keyword that is one number, or one for each searcher."""

    def check(name: str, given: Any) -> list[float]:
        several = isinstance(given, Iterable) and not isinstance(given, str)
        return [quantity.number(name, value) for value in (given if several else [given])]

    def parse(text: str) -> list[float]:
        try:
            return [float(word) for word in text.split(",")]
        except ValueError:
            raise InputError(f"expected numbers with commas between, not {text!r}") from None

    def gather(lists: list[list[float]]) -> list[float]:
        return list(chain(*lists))

    help += " One, or one for each searcher."
    return Option(help, f"{metavar},…", default_text=default_text, check=check, parse=parse, gather=gather)


class _TeamOptions(TypedDict, total=False):
    searchers: Annotated[
        Any,
        Option(
            "Where each starts: a node or a place. Repeat the option for a LAT,LON, or a label with a comma.",
            "NODE,NODE,…",
            gather=list,
        ),
    ]
    rounds: Annotated[int, Option("How many rounds the search lasts.", "H", check=counting(1, MOST_ROUNDS))]
    duration: Annotated[
        Any,
        Option(
            "How long it lasts, such as 90min, in place of the rounds.",
            "DURATION",
            default_text="1h on a map with lengths",
            check=DURATION.number,
        ),
    ]
    discount: Annotated[
        float, Option("A find in round t counts for D to the power t.", "D", 1.0, check=_DISCOUNT.number)
    ]
    searcher_speed: Annotated[Any, _for_each(_SPEED, "On a road.", "KM_PER_H", f"{WALKING_SPEED:g}")]


class MapSearchOptions(TypedDict, total=False):
    """Those that only a search in continuous time has."""

    end: Annotated[
        Any,
        Option(
            "Where the searchers must be when the time is up: one place, or one for each.",
            "PLACE",
            default_text="anywhere",
            gather=list,
        ),
    ]
    round_trip: Annotated[bool, Option("Each searcher must end where they began.")]
    searcher_ground_speed: Annotated[
        Any,
        _for_each(
            _SPEED,
            "Across open ground; 0 keeps to the roads.",
            "KM_PER_H",
            "half that on a road, on an OpenStreetMap extract; else 0",
        ),
    ]
    avoid: Annotated[
        Any,
        Option(
            "Areas and lines that no route may enter or cross. There may be several.", "FILE", gather=list
        ),
    ]
    searcher_range: Annotated[
        Any, _for_each(_RANGE, "How far a searcher sees.", "METRES", "the model's range if given, or 20")
    ]
    searcher_false_negative: Annotated[
        Any, _for_each(PROBABILITY, "How often a searcher's look misses.", "P", "the model's")
    ]


class SearchOptions(_TeamOptions, MapSearchOptions, SeedOption, OverwriteOption, total=False):
    moves: Annotated[
        Any,
        Option(
            "A networkx DiGraph of the steps a searcher may take. By default it stays, or takes an edge.",
            python_only=True,
        ),
    ]
    finds: Annotated[
        Any, Option("The sensor's reports that end a search, if it does not say yes or no.", python_only=True)
    ]
    budget: Annotated[
        int | None,
        Option(
            "The work to do, in units of about a millisecond of one core.",
            "N",
            default_text="grows with the problem",
            check=counting(0, 10**9),
        ),
    ]
    routes: Annotated[
        Any,
        Option("Score your own routes too: a table of searcher,round,node, or GPX or GeoJSON lines.", "FILE"),
    ]
    out: Annotated[
        Any,
        Option(
            "Write .nc, .csv, .geojson, .gpx, .png, .svg, .pdf, .gif or .html. There may be several.",
            "FILE",
            gather=list,
        ),
    ]
    workers: Annotated[
        int | None,
        Option("Cores to use, for a search in rounds.", default_text="all", check=counting(1, 1024)),
    ]
