"""What the chase commands print."""

import json
from pathlib import Path

import xarray as xr

from experiments.chase.entrants import CLASSICS, PLANNER
from experiments.chase.pictures import describe_game, describe_run
from experiments.chase.running import FILES
from experiments.chase.tables import comparison_rows, has_optimum, key_columns, result_rows, results_table
from experiments.cli.console import print_json, print_table
from experiments.report.tables import ReportTable
from experiments.runner.intervals import coverage

_MOST_ROUNDS_SHOWN = 60


def report_results(results: xr.Dataset, out: Path | None, as_json: bool) -> None:
    if as_json:
        rows = {"results": result_rows(results), "comparisons": comparison_rows(results)}
        print_json(
            rows | {"stopped": json.loads(results.attrs.get("stopped", "{}")), "parameters": results.attrs}
        )
        return
    print_table(*results_table(results), title=describe_run(results))
    points = comparison_rows(100 * results[["difference", "difference_interval"]])
    if theirs := [row for row in points if row["agent"] not in (*CLASSICS, PLANNER)]:
        keys = key_columns(results) | {"against": "{rival}"}
        gap = {"points": "{difference:+.2f}", "95% interval": "{interval[0]:+.2f} to {interval[1]:+.2f}"}
        table = ReportTable.of(theirs, keys | gap, len(keys))
        print_table(*table, title="\nDifference in win rate, on the same games")
    print(f"\n{coverage(results.sizes['graph'], 'graph')}")
    if has_optimum(results):
        print("The optimum is the most that any agent can expect to win here, even with nothing hidden.")
    if out is not None:
        print(f"\nWrote {', '.join(str(out / name) for name in FILES)}")


def report_game(game: xr.Dataset, as_json: bool) -> None:
    """Each round's true nodes, its survey, and the probability that the agent then gave the truth."""
    positions = dict(zip(game["role"].values.tolist(), game["position"].values.tolist(), strict=True))
    surveys = [
        node if done else None
        for node, done in zip(game["survey"].values.tolist(), game["surveyed"].values, strict=True)
    ]
    moves = game["move"].values.tolist()
    if as_json:
        print_json(
            {**game.attrs, "rounds": len(moves), "positions": positions, "surveys": surveys, "moves": moves}
        )
        return
    place = {label: index for index, label in enumerate(game["node"].values.tolist())}
    belief, found = game["belief"].sel(phase="survey").values, game["found"].values
    targets = game["target"].values.tolist()
    rows = []
    for index in range(max(0, len(moves) - _MOST_ROUNDS_SHOWN), len(moves)):
        seen = " and ".join(target for target, hit in zip(targets, found[:, index], strict=True) if hit)
        survey = "" if surveys[index] is None else f"{surveys[index]}: {seen or 'nothing'}"
        truth = [positions[target][index] for target in targets]
        given = [f"{node} ({belief[animal, index, place[node]]:4.0%})" for animal, node in enumerate(truth)]
        rows.append([index + 1, positions["agent"][index], *given, survey, moves[index]])
    print_table(
        ["round", "agent", "prey (belief)", "predator (belief)", "survey", "move"], rows, text_columns=0
    )
    print(f"\n{describe_game(game)}")
