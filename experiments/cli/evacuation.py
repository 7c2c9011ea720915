"""The `pursuit evacuate` commands."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from experiments import evacuation
from experiments.cli.console import Json, many_tasks, new_app, own_code, read_numbers, seeded, taking
from experiments.report.storage import save_text

app = new_app("Bring people to shelter before the hurricane.")

File = Annotated[Path, Argument(metavar="FILE", help="A scenario file.")]
Show = Annotated[bool, Option("--show", help="Show the world after every step.")]
MaxSteps = Annotated[int, Option(help="Stop after this many actions.")]
Vertices = Annotated[int, Option(help="Of a generated map.")]
Sites = Annotated[int, Option(help="Vertices where people wait.")]
Shelters = Annotated[int, Option(help="Vertices with a shelter.")]


def _world(
    k: Annotated[float, Option("--k", help="A road of weight w takes w·(1 + K·people on board).")] = 0,
) -> None:
    """For every command that plays."""


def _agents(
    vandal_wait: Annotated[int, Option(metavar="V", help="No-ops before each block.")] = 1,
    expansions: Annotated[int, Option(metavar="L", help="Expansions in each search of realtime.")] = 10,
    budget: Annotated[
        int | None,
        Option(help="Expansions in a search of astar or greedy-search.", show_default="by the size"),
    ] = None,
    memory: Annotated[int, Option(metavar="MIB", help="For the nodes of one search.")] = 1024,
    max_steps: MaxSteps = 100_000,
) -> None:
    """What `run` and `compare` share."""


def _files(
    out: Annotated[Path | None, Option(metavar="run.nc", help="Store every step.")] = None,
    route_map: Annotated[
        Path | None, Option("--map", metavar="routes.png", help="Draw the routes: PNG, SVG or PDF.")
    ] = None,
) -> None:
    """What a run or a game leaves behind."""


@app.command()
@taking(_world, seeded, _agents, own_code, _files)
def run(
    file: File,
    agent: Annotated[
        list[str],
        Option(
            metavar="NAME[:START]",
            help="human, greedy, vandal, greedy-search, astar, realtime or file.py:Class. May be repeated.",
        ),
    ],
    f: Annotated[float, Option("--f", help="The weight in P = f·saved + expansions.")] = -100,
    show: Show = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Run one or more agents on a scenario."""
    from experiments.cli.evacuation_tables import print_run

    print_run(evacuation.run(file, agent, f=f, show=_viewer(show, as_json), **options), as_json)


@app.command()
@taking(_world, seeded, _files)
def game(
    file: File,
    mode: Annotated[str, Option(metavar="adversarial|semi|cooperative", help="What each vehicle maximises.")],
    starts: Annotated[str, Option(metavar="A,B", help="The two start vertices; A moves first.")],
    depth: Annotated[
        int | None, Option(help="Cut off after this many moves.", show_default="the end")
    ] = None,
    human: Annotated[int | None, Option(metavar="1|2", help="Play this side yourself.")] = None,
    budget: Annotated[
        int | None, Option(help="Expansions before the tree counts as too large.", show_default="by the size")
    ] = None,
    max_steps: MaxSteps = 10_000,
    show: Show = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play a game between two vehicles."""
    from experiments.cli.evacuation_tables import print_game

    pair = read_numbers(starts, int, "--starts: expected two vertices, such as 2,1")
    options |= {"max_steps": max_steps, "show": _viewer(show, as_json)}
    print_game(evacuation.game(file, mode, pair, depth=depth, human=human, budget=budget, **options), as_json)


@app.command()
@taking(_world, seeded, _agents, own_code, many_tasks)
def compare(
    files: Annotated[list[Path] | None, Argument(help="Scenario files.", show_default="generated")] = None,
    agents: Annotated[
        str, Option(metavar="LIST", help="Each runs alone.")
    ] = "greedy,greedy-search,realtime,astar",
    f: Annotated[str, Option("--f", metavar="LIST", help="The weights in P.")] = "-1,-100,-10000",
    scenarios: Annotated[int, Option(help="How many to generate, without files.")] = 20,
    vertices: Vertices = 60,
    sites: Sites = 12,
    shelters: Shelters = 2,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Compare agents on people saved, expansions and P for each f."""
    from experiments.cli.evacuation_tables import print_comparison

    weights = read_numbers(f, float, "--f: expected numbers, such as -1,-100,-10000")
    results = evacuation.compare(
        files or scenarios, agents, f=weights, size=(vertices, sites, shelters), **options
    )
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
