"""A tournament's results, for people."""

import shlex
from collections import defaultdict

import xarray as xr

from experiments.capture.tables import game_rows, pair_rows, rating_rows, standings_tables
from experiments.cli.console import print_json, print_table
from experiments.report.tables import Records
from experiments.runner.intervals import coverage


def print_standings(results: xr.Dataset, as_json: bool) -> None:
    games = game_rows(results)
    if as_json:
        print_json({"ratings": rating_rows(results), "pairs": pair_rows(results), "games": games})
        return
    for table in reversed(standings_tables(results)):
        print_table(*table)
        print()
    print(coverage(len({game["layout"] for game in games}), "maze"))
    _print_forfeits(games)


def _print_forfeits(games: Records, shown: int = 5) -> None:
    by_team: dict[str, dict[str, Records]] = defaultdict(lambda: defaultdict(list))
    for game in games:
        for side in ("red", "blue"):
            if game["forfeit"] in (side, "both"):
                by_team[game[side]][game["reason"]].append(game)
    for team, reasons in by_team.items():
        print(f"\n{team} forfeited:")
        for reason, lost in list(reasons.items())[:shown]:
            print(f"  {len(lost)} × {reason}")
            replay = (
                f"--{key} {shlex.quote(str(lost[0][key]))}" for key in ("red", "blue", "layout", "seed")
            )
            print("      first with", *replay)
        if len(reasons) > shown:
            print(f"  and for {len(reasons) - shown} more reasons, which --out and --json list")
