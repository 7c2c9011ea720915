"""A comparison's means, as records and as a table for people."""

from __future__ import annotations

from typing import TYPE_CHECKING

from experiments.report.tables import Records, ReportTable, records
from model.evacuation.scenario import plain

if TYPE_CHECKING:
    import xarray as xr


def mean_rows(results: xr.Dataset) -> Records:
    """Each agent's means over the scenarios."""
    means = results.mean("scenario")
    by_weight = {f"P at f={plain(f)}": means.performance.sel(f=f, drop=True) for f in results.f.values}
    return records(means[["saved", "expansions"]].assign(by_weight))


def means_table(results: xr.Dataset) -> ReportTable:
    rows = mean_rows(results)
    cells = [[name, *(f"{mean:,.1f}" for mean in means)] for name, *means in map(dict.values, rows)]
    return ReportTable(list(rows[0]), cells, 1)
