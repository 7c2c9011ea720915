"""The `pursuit search` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from experiments.cli.console import Json, Seed, Workers, new_app, taking
from model.errors import InputError
from model.evidence import Evidence
from model.keywords import ModelKeywords

if TYPE_CHECKING:
    from model.description import Model

app = new_app("Plan searchers' routes.")


@app.command()
@taking(ModelKeywords, Evidence)
def search(
    graph: Annotated[Path, Argument(metavar="GRAPH", help="A graph file, or a map.")],
    log: Annotated[
        Path | None, Argument(metavar="[LOG]", help="What has been seen so far, as for track.")
    ] = None,
    *,
    searchers: Annotated[
        list[str],
        Option(
            metavar="NODE,NODE,…",
            help="Where each starts. Repeat the option for a LAT,LON, or a label that holds a comma.",
        ),
    ],
    rounds: Annotated[int, Option(metavar="H", help="How many rounds the search lasts.")],
    discount: Annotated[
        float, Option(metavar="D", help="A find in round t counts for D to the power t.")
    ] = 1.0,
    searcher_speed: Annotated[
        list[str] | None,
        Option(
            metavar="KM_PER_H,…", help="One speed, or one for each searcher.", show_default="the target's"
        ),
    ] = None,
    budget: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The work to do, in units of about a millisecond of one core.",
            show_default="grows with the problem",
        ),
    ] = None,
    routes: Annotated[
        Path | None, Option(metavar="FILE", help="Score your own plan too: a table of searcher,round,node.")
    ] = None,
    out: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Write .nc, .csv, .geojson, .gpx, .png or .html. May be repeated."),
    ] = None,
    workers: Workers = None,
    seed: Seed = 0,
    json: Json = False,
    **options: Any,
) -> None:
    """Plan the routes with the best chance of finding a hidden target, and bound that of any others.

    Ctrl-C gives the best plan so far.
    """
    from experiments.cli import search_tables
    from experiments.search.planning import plan
    from model.observations import model_and_evidence

    speeds = None if searcher_speed is None else _speeds(searcher_speed)
    model, evidence = model_and_evidence(graph, log, options, connected=False)
    result = plan(
        model,
        evidence,
        searchers=[place for text in searchers for place in _places(text, model)],
        rounds=rounds,
        discount=discount,
        searcher_speed=speeds,
        budget=budget,
        routes=routes,
        seed=seed,
        workers=workers,
        out=out,
    )
    (search_tables.print_plan_json if json else search_tables.print_plan)(result)


def _places(text: str, model: "Model") -> list[str]:
    """One label, a list of labels, or failing those, a pair of coordinates."""
    from model.space.places import as_coordinates

    parts = text.split(",")
    listed = all(model.finder.find(part) is not None for part in parts)
    if len(parts) > 1 and text in map(str, model.graph.labels) and listed:
        raise InputError(f"--searchers {text} is both one node and a list of nodes; rename that node")
    if model.finder.find(text) is not None and not listed:
        return [text]
    if listed or as_coordinates(text, model.finder) is None:
        return parts
    # Where nodes are numbered, two whole numbers may be a mistyped list.
    numbered = any(str(label).isdigit() for label in model.map.labels)
    return [text] if "." in text or not (numbered or model.map.coordinates is None) else parts


def _speeds(texts: list[str]) -> list[float]:
    try:
        return [float(speed) for text in texts for speed in text.split(",")]
    except ValueError:
        raise InputError(
            f"--searcher-speed must be numbers with commas between, not {','.join(texts)!r}"
        ) from None
