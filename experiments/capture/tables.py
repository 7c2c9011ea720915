"""The results of a tournament and of training, as records and as tables for people."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from experiments.report.tables import Records, ReportTable, records

if TYPE_CHECKING:
    import xarray as xr

GAME = ["red", "blue", "layout", "seed", "score", "moves", "forfeit", "reason"]
_COUNTS = ["games", "wins", "losses", "ties"]


def rating_rows(results: xr.Dataset) -> Records:
    results = _best_first(results)
    totals = results[[*_COUNTS, "forfeits"]].sum("opponent")
    return records(results[["rating", "rating_interval"]].rename(rating_interval="interval").assign(totals))


def pair_rows(results: xr.Dataset) -> Records:
    """Each pair, from both sides."""
    rows = records(_best_first(results)[[*_COUNTS, "win_rate", "interval", "mean_score"]])
    return [row for row in rows if row["team"] != row["opponent"]]


def game_rows(results: xr.Dataset) -> Records:
    return [{key: row[key] for key in GAME} for row in records(results[GAME])]


def _best_first(results: xr.Dataset) -> xr.Dataset:
    order = np.argsort(-results["rating"].values, kind="stable")
    return results.isel(team=order, opponent=order)


def standings_tables(results: xr.Dataset) -> list[ReportTable]:
    """The ratings, and each pair from the side of its better team."""
    ratings, counts = rating_rows(results), {key: f"{{{key}:,}}" for key in ("wins", "ties", "losses")}
    place = {row["team"]: index for index, row in enumerate(ratings)}
    pairs = [row for row in pair_rows(results) if place[row["team"]] < place[row["opponent"]]]
    rating = {
        "team": "{team}",
        "Elo": "{rating:.0f}",
        "95% interval": "{interval[0]:.0f} to {interval[1]:.0f}",
    }
    rate = {"won": "{win_rate:.1%}", "95% interval": "{interval[0]:.1%} to {interval[1]:.1%}"}
    pair = {"team": "{team}", "opponent": "{opponent}", **counts, **rate, "mean score": "{mean_score:+.1f}"}
    return [
        ReportTable.of(ratings, rating | counts | {"forfeits": "{forfeits:,}"}),
        ReportTable.of(pairs, pair, 2),
    ]


def curve_table(training: xr.Dataset) -> ReportTable:
    columns = {
        "training games": "{played:,}",
        "tests won": "{win_rate:.0%}",
        "mean score": "{mean_score:+.1f}",
    }
    return ReportTable.of(records(training[["win_rate", "mean_score"]]), columns, 0)
