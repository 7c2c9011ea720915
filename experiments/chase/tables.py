"""A run's results as records, and as tables for people."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING

from experiments.report.tables import Records, ReportTable, records

if TYPE_CHECKING:
    import xarray as xr

_COUNTS = ["games", "wins", "losses", "timeouts"]
_RATES = ["win_rate", "interval", "mean_rounds", "prey_known", "predator_known"]


def result_rows(results: xr.Dataset) -> Records:
    """One for each agent in each setting that it plays, and for each value of a sweep."""
    rates = results[_RATES]
    if has_optimum(results):
        rates["optimum"] = results["optimum"].broadcast_like(results["win_rate"])
    return [row for row in records(results[_COUNTS].sum("graph").assign(rates)) if row["games"]]


def has_optimum(results: xr.Dataset) -> bool:
    return "optimum" in results and bool(results["optimum"].count())


def comparison_rows(results: xr.Dataset) -> Records:
    """Each agent against every other in its setting, both ways round."""
    gaps = results[["difference", "difference_interval"]].rename(difference_interval="interval")
    return [row for row in records(gaps) if not isnan(row["difference"])]


def csv_rows(results: xr.Dataset) -> Records:
    rows = result_rows(results.drop_vars("optimum", errors="ignore"))
    for row in rows:
        row["interval_low"], row["interval_high"] = row.pop("interval")
        row.setdefault("predator_start", results.attrs.get("predator_start"))
    return rows


def results_table(results: xr.Dataset) -> ReportTable:
    optimum = {"optimum": "{optimum:.2f}"} if has_optimum(results) else {}
    percentages = 100 * results[["win_rate", "interval", *optimum]]
    rows, keys = result_rows(results.assign(percentages)), key_columns(results)
    columns = {
        "won, %": "{win_rate:.2f}",
        "95% interval": "{interval[0]:.2f} to {interval[1]:.2f}",
        **optimum,
        "lost": "{losses:,}",
        "timeouts": "{timeouts:,}",
        "rounds": "{mean_rounds:.1f}",
        "prey\nknown": "{prey_known:.0%}",
        "predator\nknown": "{predator_known:.0%}",
    }
    return ReportTable.of(rows, keys | columns, len(keys))


def key_columns(results: xr.Dataset) -> dict[str, str]:
    return {key: f"{{{key}}}" for key in (results.attrs.get("varied"), "agent", "hidden") if key}
