"""How the evacuation's results are shown: their tables and figures, each from the dataset that is stored."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from experiments.evacuation.scene import outcome, run_scene, run_title
from experiments.report.charts import draw_table
from experiments.report.figures import draws
from experiments.report.results import Kind, Records, records
from experiments.report.tables import ReportTable
from model.evacuation.scenario import plain

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


@draws("run", "roads position")
def draw_routes(run: xr.Dataset) -> Figure:
    """The roads, the people and each vehicle's route, from the Dataset of a run or a game."""
    from experiments.report.player.painter import draw_still

    return draw_still(run_scene(run), outcome(run))


def mean_rows(results: xr.Dataset) -> Records:
    """Each agent's means over the scenarios."""
    means = results.mean("scenario")
    by_weight = {f"P at f={plain(f)}": means.performance.sel(f=f, drop=True) for f in results.f.values}
    columns = means[["saved", "expansions"]].assign(by_weight)
    if "saved_error" in results:  # scenarios share their seeds, so their errors may add up in full
        columns["saved_error"] = means.saved_error
    return records(columns)


def means_table(results: xr.Dataset) -> ReportTable:
    rows = mean_rows(results)
    errors = [row.pop("saved_error") for row in rows if "saved_error" in row]
    digits = 2 if errors else 1
    cells = [[name, *(f"{mean:,.{digits}f}" for mean in means)] for name, *means in map(dict.values, rows)]
    title = f"Means over {_extent(results)} of {float(results.people.mean()):.1f} people."
    if errors and results.attrs["worlds"] > 1:
        title += f" The standard errors of saved are at most {max(errors):.2f}."
    return ReportTable(list(rows[0]), cells, 1, title)


def _extent(results: xr.Dataset) -> str:
    count = results.sizes["scenario"]
    if "worlds" not in results.attrs:
        return f"{count:,} scenarios"
    return f"{results.attrs['worlds']:,} worlds of {'a scenario' if count == 1 else f'{count:,} scenarios'}"


@draws("compare", "saved performance")
def draw_comparison(results: xr.Dataset) -> Figure:
    """Each agent's means, from the Dataset of `compare`. In each panel the best is blue."""
    figure = draw_table(means_table(results), [np.max, *[np.min] * (1 + results.sizes["f"])])
    figure.supxlabel(f"Means over {_extent(results)}; the best is in blue", size=9)
    return figure


_RUN = Kind(
    "roads weight shelter name clock actor action blocked position on_board saved waiting",
    run_title,
    draw_routes,
    scene=run_scene,
)
KINDS = {
    "evacuation-run": _RUN,
    "evacuation-game": _RUN,
    "evacuation-comparison": Kind(
        "saved expansions performance",
        lambda results: f"Evacuation: means over {_extent(results)}",
        draw_comparison,
        lambda results: [means_table(results)],
    ),
}
