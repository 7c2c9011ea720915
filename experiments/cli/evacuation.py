"""The `pursuit evacuate` commands."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from experiments import evacuation
from experiments.cli.console import Json, new_app, note, print_json, print_table, read_numbers, taking
from experiments.evacuation.options import ComparisonOptions, GameOptions, RunOptions, SolveOptions
from experiments.report.storage import save_text
from model.errors import InputError
from model.evacuation.scenario import plain
from model.support.display import percent
from model.support.terminal import progress

if TYPE_CHECKING:
    import xarray as xr

    from experiments.evacuation.games import GameResult
    from experiments.evacuation.runs import AgentResult, Run

app = new_app("Bring people to shelter before the hurricane.")

File = Annotated[Path, Argument(metavar="FILE", help="A scenario file.")]
Show = Annotated[bool, Option("--show", help="Show the world after every step.")]
RouteMap = Annotated[
    Path | None, Option("--map", metavar="routes.png", help="Draw the routes: PNG, SVG or PDF.")
]
Vertices = Annotated[int, Option(help="Of a generated map.")]
Sites = Annotated[int, Option(help="Vertices where people wait.")]
Shelters = Annotated[int, Option(help="Vertices with a shelter.")]
Reports = Annotated[
    list[str] | None,
    Option(
        "--report",
        metavar="NAME=VALUE",
        help='With floods, what is known: "blocked 2 7=no", "flooded 2=yes", "evacuees 2=yes" or '
        '"weather=stormy". May be repeated.',
    ),
]

_LONGEST_PATH = 40
_OTHER_FORMATS = (".nc", ".html", ".gif", ".png", ".svg", ".pdf", ".csv", ".json", ".geojson", ".gpx")


@app.command()
@taking(RunOptions)
def run(
    file: File,
    agent: Annotated[
        list[str],
        Option(
            metavar="NAME[:START]",
            help="human, greedy, vandal, greedy-search, astar, realtime, planner, cautious or file.py:Class. "
            "May be repeated.",
        ),
    ],
    report: Reports = None,
    route_map: RouteMap = None,
    show: Show = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Run one or more agents on a scenario."""
    with _planning(talks=show or any(name.lower().startswith("human") for name in agent)):
        outcome = evacuation.run(
            file, agent, reports=report, route_map=route_map, show=_viewer(show, as_json), **options
        )
    _print_run(outcome, as_json)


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
    pair = read_numbers(starts, "--starts: expected two vertices, such as 2,1")
    with _planning(talks=show or "human" in options):
        outcome = evacuation.game(
            file, mode, pair, route_map=route_map, show=_viewer(show, as_json), **options
        )
    _print_game(outcome, as_json)


@app.command()
@taking(ComparisonOptions)
def compare(
    files: Annotated[list[Path] | None, Argument(help="Scenario files.", show_default="generated")] = None,
    agents: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="Each runs alone.",
            show_default="greedy,greedy-search,realtime,astar; with floods, planner,astar,cautious",
        ),
    ] = None,
    report: Reports = None,
    scenarios: Annotated[int, Option(help="How many to generate, without files.")] = 20,
    vertices: Vertices = 60,
    sites: Sites = 12,
    shelters: Shelters = 2,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Compare agents on people saved, expansions and P for each f."""
    with progress():
        results = evacuation.compare(
            files or scenarios, agents, size=(vertices, sites, shelters), reports=report, **options
        )
    _print_comparison(results, as_json)


@app.command()
def ask(
    file: File,
    query: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE", help="Ask only the chance of this. If repeated, of all of them together."
        ),
    ] = None,
    report: Reports = None,
    as_json: Json = False,
) -> None:
    """Ask the floods' Bayesian network how likely each road is to be blocked, and the like."""
    with progress(doing="Asking"):
        answer = evacuation.probability(file, query, report) if query else evacuation.beliefs(file, report)
    if not isinstance(answer, float):
        _print_beliefs(answer, as_json)
    elif as_json:
        print_json({"probability": answer})
    else:
        print(f"P({', '.join(query or ())}{' | ' * bool(report)}{', '.join(report or ())}) = {answer:.10g}")


@app.command()
@taking(SolveOptions)
def solve(file: File, report: Reports = None, as_json: Json = False, **options: Any) -> None:
    """Find the policy that saves the most people on average, when roads may be blocked."""
    with progress(doing="Planning"):
        best = evacuation.solve(file, reports=report, **options)
        summary = best.summary()
    if as_json:
        print_json(summary)
    else:
        print(best)
    if not best.optimal:
        note("--budget and --memory allow a longer search. The agent planner replans as it drives.")


@app.command()
def generate(
    vertices: Vertices = 30,
    sites: Sites = 8,
    shelters: Shelters = 2,
    k: Annotated[float, Option("--k", help="The K that the deadline is set for.")] = 0,
    slack: Annotated[float, Option(help="The deadline, as a share of the time to save everyone.")] = 0.6,
    floods: Annotated[float, Option(metavar="SHARE", help="The share of the vertices that may flood.")] = 0,
    seed: Annotated[int, Option(help="Fixes the map.")] = 0,
    out: Annotated[Path | None, Option(metavar="FILE", show_default="standard output")] = None,
) -> None:
    """Write a random scenario."""
    if out and out.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{out}: a scenario is plain text; expected a name such as town.txt")
    with progress(doing="Generating"):
        scenario = evacuation.generate(vertices, sites, shelters, k=k, slack=slack, floods=floods, seed=seed)
        text = f"; the deadline is set for --k {k:g}\n{evacuation.format_scenario(scenario)}"
    if out is None:
        print(text, end="")
    else:
        save_text(text, out)


def _planning(*, talks: bool) -> AbstractContextManager[object]:
    """A running clock, unless it would get in the way of the run's own prompts and views."""
    return nullcontext() if talks else progress(doing="Planning")


def _viewer(show: bool, as_json: bool) -> Callable[[str], None] | None:
    return partial(print, file=sys.stderr if as_json else sys.stdout) if show else None


def _print_run(run: "Run", as_json: bool) -> None:
    if as_json:
        print_json(run.summary())
    else:
        _print_agents(run)
    for unproved in (agent for agent in run.agents if agent.optimal is False):
        (note if as_json else print)(_caveat(unproved, run))


def _print_agents(run: "Run") -> None:
    people = sum(run.record.world.scenario.people.values())
    when = f"; the last delivery was at time {plain(run.time)}" if run.saved else ""
    rows = [
        [f"{n} {agent.name}", agent.saved, agent.actions, agent.expansions, plain(agent.performance)]
        for n, agent in enumerate(run.agents, 1)
    ]
    header = ["agent", "saved", "actions", "expansions", f"P at f={plain(run.parameters['f'])}"]
    print_table(header, rows, title=f"Saved {run.saved} of {people} people{when}.")
    _print_paths([agent.path for agent in run.agents])
    if run.repeated:
        print("There is no deadline, so the run ended when a state came round again.")
    if len(run.agents) == 1 and run.agents[0].optimal and run.saved == run.agents[0].upper_bound:
        print("This plan is proved optimal.")
    elif len(run.agents) == 1 and run.agents[0].optimal and run.agents[0].upper_bound is None:
        print("Its policy is proved to save the most on average. Another --seed draws another world.")


def _caveat(agent: "AgentResult", run: "Run") -> str:
    """For an agent whose budget ran out."""
    if agent.name == "planner" and run.record.world.scenario.floods:
        return "The planner's policy is not proved optimal. --budget and --memory allow a longer search."
    bound = "" if agent.upper_bound is None else f", and no plan saves more than {agent.upper_bound}"
    return (
        f"{agent.name}'s budget ran out, so its plan is not proved optimal: it saved {agent.saved}{bound}. "
        "--budget and --memory allow a longer search."
    )


def _print_game(game: "GameResult", as_json: bool) -> None:
    if as_json:
        print_json(game.summary())
        return
    quality = "exact" if game.exact else "not exact: the search was cut off"
    print(f"Scores {game.scores[0]}-{game.scores[1]} ({quality}), after {game.expansions:,} expansions.")
    _print_paths(game.paths)


def _print_paths(paths: list[list[int]]) -> None:
    for number, path in enumerate(paths, 1):
        hidden = len(path) - _LONGEST_PATH
        rest = f" and {hidden:,} more (--json lists them all)" if hidden > 0 else ""
        print(f"path {number}: {' '.join(map(str, path[:_LONGEST_PATH]))}{rest}")


def _print_beliefs(beliefs: "xr.Dataset", as_json: bool) -> None:
    chances = {name: values.to_series().to_dict() for name, values in beliefs.items()}
    if as_json:
        print_json(chances)
        return
    print_table(
        ["weather", "chance"], [[kind, percent(chance)] for kind, chance in chances["weather"].items()]
    )
    print()
    rows = [
        [str(v), percent(chance), percent(chances["evacuees"][v])] for v, chance in chances["flooded"].items()
    ]
    print_table(["vertex", "flooded", "evacuees"], rows)
    print()
    print_table(["road", "blocked"], [[road, percent(chance)] for road, chance in chances["blocked"].items()])


def _print_comparison(results: "xr.Dataset", as_json: bool) -> None:
    from experiments.evacuation.report import mean_rows, means_table

    count = results.sizes["scenario"]
    people = float(results.people.mean())
    if not as_json:
        print_table(*means_table(results))
        return
    rows = mean_rows(results)
    for row in rows:
        row["performance"] = {f: row.pop(f"P at f={f}") for f in map(plain, results.f.values)}
    stopped = json.loads(results.attrs.get("stopped", "{}"))
    print_json({"scenarios": count, "people": people, "results": rows, "stopped": stopped})
