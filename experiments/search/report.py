"""How a plan is shown."""

import xarray as xr

from experiments import search
from experiments.report.results import Kind
from experiments.search.scene import plan_scene


def _title(plan: xr.Dataset) -> str:
    searchers, rounds = plan.sizes["searcher"], plan.sizes["round"] - 1
    return f"A plan for {searchers} searcher{'s' * (searchers > 1)} over {rounds:,} round{'s' * (rounds > 1)}"


KINDS = {
    "search-plan": Kind(
        "route found found_with belief way way_searcher way_round edges",
        _title,
        lambda plan: search.draw_plan(plan),  # found only when it is called, since it imports matplotlib
        scene=plan_scene,
    )
}
