"""How a plan is shown."""

from __future__ import annotations

from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import xarray as xr

from experiments.report.figures import GREY, RED, SEARCHER_COLOURS, draws
from experiments.report.results import Kind
from experiments.search.scene import plan_scene
from experiments.search.summary import outcome, verdict
from model.support.display import number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_NAMED = 10  # searchers in the chart's legend


@draws("plan", "route found found_with belief way")
def draw_plan(plan: xr.Dataset) -> Figure:
    """The routes of a `plan` over the belief that remains, and the chance of a find against time."""
    from experiments.report.player.painter import draw_still

    title = f"{verdict(plan)}\nThe routes, and where the target is if they miss it"
    return draw_still(plan_scene(plan), title, partial(_draw_chances, plan))


def _draw_chances(plan: xr.Dataset, axes: Axes) -> None:
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    from model.maps.stored import stored_time

    seconds = plan.attrs.get("round_seconds")
    time = plan["round"].values * (1 if seconds is None else seconds / 60)
    found = plan["found_with"].values
    bands = zip([0 * time, *found], found, cycle(SEARCHER_COLOURS), strict=False)
    for searcher, (below, above, colour) in enumerate(bands, 1):
        label = (
            f"searcher {searcher} adds {percent(above[-1] - below[-1], 2)}"
            if len(found) <= _MOST_NAMED
            else None
        )
        axes.fill_between(time, below, above, color=colour, alpha=0.85, lw=0, label=label)
    if "given_found" in plan:
        given = plan["given_found"].values
        axes.plot(time, given, "--", color=RED, linewidth=2, label=f"your routes: {percent(given[-1], 2)}")
    if plan.attrs["discount"] == 1 and not plan.attrs["optimal"] and plan.attrs["upper_bound"] < 0.9999:
        axes.axhline(plan.attrs["upper_bound"], color=GREY, linestyle=":", label="upper bound")
    since = f" from {stored_time(plan, 0, brief=True)}" if "time" in plan else ""
    axes.set(
        xlim=(0, time[-1]),
        xlabel="round" if seconds is None else f"minutes{since}",
        ylabel="chance of a find",
    )
    axes.set_ylim(0, axes.get_ylim()[1] if found.any() else 1)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", fontsize=9, ncols=1 + len(found) // 4)


def _title(plan: xr.Dataset) -> str:
    searchers = plan.sizes["searcher"]
    rounds = plan.sizes["round"] - 1
    length = f"{rounds:,} round{'s' * (rounds > 1)}"
    if "leg_text" in plan:
        length = f"{number(rounds * plan.attrs['round_seconds'] / 60, 4)} min"
    return f"A plan for {searchers} searcher{'s' * (searchers > 1)} over {length}"


KINDS = {
    "search-plan": Kind(
        "route found found_with belief way way_searcher way_round edges",
        _title,
        draw_plan,
        outcome,
        plan_scene,
    )
}
