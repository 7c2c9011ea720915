"""The `pursuit search` command."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from experiments.cli.console import Json, new_app, print_json, print_summary, taking
from experiments.search.options import SearchOptions
from model.errors import InputError
from model.evidence import Evidence
from model.keywords import ModelKeywords
from model.support.options import only

if TYPE_CHECKING:
    from model.description import Model

app = new_app("Plan searchers' routes.")


@app.command()
@taking(SearchOptions, ModelKeywords, Evidence)
def search(
    graph: Annotated[Path, Argument(metavar="GRAPH", help="A graph file, or a map.")],
    log: Annotated[
        Path | None, Argument(metavar="[LOG]", help="What has been seen so far, as for track.")
    ] = None,
    *,
    json: Json = False,
    **options: Any,
) -> None:
    """Plan the routes with the best chance of finding a hidden target.

    On a map with lengths, each searcher gets a briefing. Ctrl-C gives the best plan so far.
    """
    from experiments.search.files import UnsavedError
    from experiments.search.planning import plan
    from model.observations import model_and_evidence

    own = only(options, SearchOptions)
    others = {name: value for name, value in options.items() if name not in own}
    model, evidence = model_and_evidence(graph, log, others, connected=False)
    for name in own.keys() & {"searchers", "end"}:
        own[name] = [place for text in own[name] for place in _places(name, text, model)]
    try:
        _print(plan(model, evidence, **own), json)
    except UnsavedError as error:
        _print(error.plan, json)
        raise


def _print(plan: Any, json: bool) -> None:
    from experiments.search.summary import as_document, outcome, route_tables

    if json:
        print_json(as_document(plan))
    else:
        print_summary([*route_tables(plan), *outcome(plan)])


def _places(option: str, text: str, model: "Model") -> list[str]:
    """One label, a list of labels, or failing those, a pair of coordinates."""
    from model.maps.places import as_coordinates

    parts = text.split(",")
    listed = all(model.finder.find(part) is not None for part in parts)
    if len(parts) > 1 and text in map(str, model.graph.labels) and listed:
        raise InputError(f"--{option} {text} is both one node and a list of nodes; rename that node")
    if model.finder.find(text) is not None and not listed:
        return [text]
    are_decimals = all(re.fullmatch(r"[+-]?\d+\.\d+", part.strip()) for part in parts)
    if are_decimals and len(parts) > 2 and not listed:
        raise InputError(f"--{option} {text} is not a list of nodes; repeat --{option} for each LAT,LON")
    if listed or as_coordinates(text, model.finder) is None:
        return parts
    # Where nodes are numbered, two whole numbers may be a mistyped list.
    numbered = any(str(label).isdigit() for label in model.map.labels)
    are_whole = all(part.strip().lstrip("+-").isdigit() for part in parts)
    return parts if are_whole and (numbered or model.map.coordinates is None) else [text]
