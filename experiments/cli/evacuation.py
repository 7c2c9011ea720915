"""The `pursuit evacuate` commands."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from experiments import evacuation
from experiments.cli.console import Json, new_app, read_numbers, taking
from experiments.evacuation.options import ComparisonOptions, GameOptions, RunOptions
from experiments.report.storage import save_text

app = new_app("Bring people to shelter before the hurricane.")

File = Annotated[Path, Argument(metavar="FILE", help="A scenario file.")]
Show = Annotated[bool, Option("--show", help="Show the world after every step.")]
RouteMap = Annotated[
    Path | None, Option("--map", metavar="routes.png", help="Draw the routes: PNG, SVG or PDF.")
]
Vertices = Annotated[int, Option(help="Of a generated map.")]
Sites = Annotated[int, Option(help="Vertices where people wait.")]
Shelters = Annotated[int, Option(help="Vertices with a shelter.")]


@app.command()
@taking(RunOptions)
def run(
    file: File,
    agent: Annotated[
        list[str],
        Option(
            metavar="NAME[:START]",
            help="human, greedy, vandal, greedy-search, astar, realtime or file.py:Class. May be repeated.",
        ),
    ],
    route_map: RouteMap = None,
    show: Show = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Run one or more agents on a scenario."""
    from experiments.cli.evacuation_tables import print_run

    print_run(
        evacuation.run(file, agent, route_map=route_map, show=_viewer(show, as_json), **options), as_json
    )


@app.command()
@taking(GameOptions)
def game(
    file: File,
    mode: Annotated[str, Option(metavar="adversarial|semi|cooperative", help="What each vehicle maximises.")],
    starts: Annotated[str, Option(metavar="A,B", help="The two start vertices; A moves first.")],
    route_map: RouteMap = None,
    show: Show = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play a game between two vehicles."""
    from experiments.cli.evacuation_tables import print_game

    pair = read_numbers(starts, int, "--starts: expected two vertices, such as 2,1")
    print_game(
        evacuation.game(file, mode, pair, route_map=route_map, show=_viewer(show, as_json), **options),
        as_json,
    )


@app.command()
@taking(ComparisonOptions)
def compare(
    files: Annotated[list[Path] | None, Argument(help="Scenario files.", show_default="generated")] = None,
    agents: Annotated[
        str, Option(metavar="LIST", help="Each runs alone.")
    ] = "greedy,greedy-search,realtime,astar",
    scenarios: Annotated[int, Option(help="How many to generate, without files.")] = 20,
    vertices: Vertices = 60,
    sites: Sites = 12,
    shelters: Shelters = 2,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Compare agents on people saved, expansions and P for each f."""
    from experiments.cli.evacuation_tables import print_comparison

    results = evacuation.compare(files or scenarios, agents, size=(vertices, sites, shelters), **options)
    print_comparison(results, as_json)


@app.command()
def generate(
    vertices: Vertices = 30,
    sites: Sites = 8,
    shelters: Shelters = 2,
    k: Annotated[float, Option("--k", help="The K that the deadline is set for.")] = 0,
    slack: Annotated[float, Option(help="The deadline, as a share of the time to save everyone.")] = 0.6,
    seed: Annotated[int, Option(help="Fixes the map.")] = 0,
    out: Annotated[Path | None, Option(metavar="FILE", show_default="standard output")] = None,
) -> None:
    """Write a random scenario."""
    scenario = evacuation.generate(vertices, sites, shelters, k=k, slack=slack, seed=seed)
    text = f"; the deadline is set for --k {k:g}\n{evacuation.format_scenario(scenario)}"
    if out is None:
        print(text, end="")
    else:
        save_text(text, out)


def _viewer(show: bool, as_json: bool) -> Callable[[str], None] | None:
    return partial(print, file=sys.stderr if as_json else sys.stdout) if show else None
