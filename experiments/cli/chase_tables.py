"""What the chase commands print."""

import json
from pathlib import Path
from typing import Any

import xarray as xr

from experiments.chase.entrants import CLASSICS, PLANNER
from experiments.chase.pictures import describe_game, describe_run
from experiments.chase.results import comparison_rows, result_rows
from experiments.chase.running import FILES
from experiments.cli.console import print_json, print_table
from experiments.runner.intervals import coverage

_MOST_ROUNDS_SHOWN = 60


def report_results(results: xr.Dataset, out: Path | None, as_json: bool) -> None:
    rows, comparisons = result_rows(results), comparison_rows(results)
    if as_json:
        stopped = json.loads(results.attrs.get("stopped", "{}"))
        print_json(
            {"results": rows, "comparisons": comparisons, "stopped": stopped, "parameters": results.attrs}
        )
        return
    keys = [*filter(None, [results.attrs.get("varied")]), "agent", "hidden"]
    print_table(
        [*keys, "won, %", "95% interval", "lost", "timeouts", "rounds", "prey\nknown", "predator\nknown"],
        ([*(row[key] for key in keys), *_figures(row)] for row in rows),
        title=describe_run(results),
        text_columns=len(keys),
    )
    if theirs := [row for row in comparisons if row["agent"] not in (*CLASSICS, PLANNER)]:
        print_table(
            [*keys, "against", "points", "95% interval"],
            (
                [
                    *(row[key] for key in keys),
                    row["rival"],
                    f"{100 * row['difference']:+.2f}",
                    _span(row, "+"),
                ]
                for row in theirs
            ),
            title="\nDifference in win rate, on the same games",
            text_columns=len(keys) + 1,
        )
    print(f"\n{coverage(results.sizes['graph'], 'graph')}")
    if out is not None:
        print(f"\nWrote {', '.join(str(out / name) for name in FILES)}")


def _figures(row: dict[str, Any]) -> list[str]:
    counts = [f"{row['losses']:,}", f"{row['timeouts']:,}", f"{row['mean_rounds']:.1f}"]
    return [
        f"{100 * row['win_rate']:.2f}",
        _span(row),
        *counts,
        f"{row['prey_known']:.0%}",
        f"{row['predator_known']:.0%}",
    ]


def _span(row: dict[str, Any], sign: str = "") -> str:
    return " to ".join(f"{100 * bound:{sign}.2f}" for bound in row["interval"])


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
    belief, found, targets = (
        game["belief"].sel(phase="survey").values,
        game["found"].values,
        ("prey", "predator"),
    )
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
