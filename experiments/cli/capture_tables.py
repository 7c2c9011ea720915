"""A tournament's results, for people."""

import shlex
from collections import defaultdict
from typing import Any

from experiments.cli.console import print_table
from experiments.runner.intervals import coverage

Records = list[dict[str, Any]]


def print_standings(ratings: Records, pairs: Records, games: Records) -> None:
    place = {record["team"]: index for index, record in enumerate(ratings)}
    counts = ("wins", "ties", "losses")
    rows = [
        (
            pair["team"],
            pair["opponent"],
            *(pair[key] for key in counts),
            f"{pair['win_rate']:.1%}",
            "{:.1%} to {:.1%}".format(*pair["interval"]),
            f"{pair['mean_score']:+.1f}",
        )
        for pair in pairs
        if place[pair["team"]] < place[pair["opponent"]]
    ]
    print_table(("team", "opponent", *counts, "won", "95% interval", "mean score"), rows, text_columns=2)
    print()
    rows = [
        (
            team["team"],
            f"{team['rating']:.0f}",
            "{:.0f} to {:.0f}".format(*team["interval"]),
            *(team[key] for key in (*counts, "forfeits")),
        )
        for team in ratings
    ]
    print_table(("team", "Elo", "95% interval", *counts, "forfeits"), rows)
    print(f"\n{coverage(len({game['layout'] for game in games}), 'maze')}")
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
