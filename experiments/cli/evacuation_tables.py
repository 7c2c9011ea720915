"""What the evacuation commands print."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from experiments.cli.console import note, print_json, print_table
from experiments.evacuation.report import mean_rows, means_table
from model.evacuation.scenario import plain

if TYPE_CHECKING:
    import xarray as xr

    from experiments.evacuation.games import GameResult
    from experiments.evacuation.runs import AgentResult, Run

_LONGEST_PATH = 40


def print_run(run: Run, as_json: bool) -> None:
    if as_json:
        print_json(run.summary())
    else:
        _print_agents(run)
    for unproved in (agent for agent in run.agents if agent.optimal is False):
        (note if as_json else print)(_caveat(unproved))


def _print_agents(run: Run) -> None:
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


def _caveat(agent: AgentResult) -> str:
    """For an astar agent whose budget ran out."""
    bound = "" if agent.upper_bound is None else f", and no plan saves more than {agent.upper_bound}"
    return (
        f"astar's budget ran out, so its plan is not proved optimal: it saved {agent.saved}{bound}. "
        "--budget and --memory allow a longer search."
    )


def print_game(game: GameResult, as_json: bool) -> None:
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


def print_comparison(results: xr.Dataset, as_json: bool) -> None:
    count, people = results.sizes["scenario"], float(results.people.mean())
    if not as_json:
        print_table(*means_table(results))
        return
    rows = mean_rows(results)
    for row in rows:
        row["performance"] = {f: row.pop(f"P at f={f}") for f in map(plain, results.f.values)}
    stopped = json.loads(results.attrs.get("stopped", "{}"))
    print_json({"scenarios": count, "people": people, "results": rows, "stopped": stopped})
