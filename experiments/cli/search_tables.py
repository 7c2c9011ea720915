"""The result of `search` as JSON, and as a summary for people."""

from typing import Any

import numpy as np
import xarray as xr

from experiments.cli.console import print_json, print_table
from experiments.search.summary import verdict
from model.space.stored import stored_time

_ROWS = 20  # a longer search shows some of its rounds


def print_plan_json(plan: xr.Dataset) -> None:
    ways = [plan.way.values[plan.way_searcher.values == searcher] for searcher in plan.searcher.values]
    document = {"routes": _as_text(ways), "found": plan.found.values[1:], "value": plan.attrs["value"]}
    document |= {"upper_bound": plan.attrs["upper_bound"], "optimal": bool(plan.attrs["optimal"])}
    document |= {"stops": _as_text(plan.route.values), "adds": _added(plan)}
    if "given_found" in plan:
        given = {"stops": _as_text(plan.given_route.values), "found": plan.given_found.values[1:]}
        document["given"] = given | {"value": plan.attrs["given_value"]}
    print_json(document | {"interrupted": bool(plan.attrs["interrupted"])})


def print_plan(plan: xr.Dataset) -> None:
    last = int(plan["round"][-1])
    every = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200, 500) if last <= _ROWS * step)
    shown = plan.isel(round=[*range(0, last, every), last])
    columns: dict[str, Any] = {"round": shown["round"].values}
    if "time" in plan:
        columns["time"] = [stored_time(plan, round, brief=True) for round in columns["round"].tolist()]
    columns |= {f"searcher {number}": route for number, route in enumerate(shown.route.values, 1)}
    text_columns = len(columns)
    for title, name in ("found", "found"), ("by your routes", "given_found"):
        columns |= {title: [f"{chance:.2%}" for chance in shown[name].values]} if name in plan else {}
    title = "" if every == 1 else f"One round in {every}; --out plan.csv has them all"
    print_table(list(columns), zip(*columns.values(), strict=True), title=title, text_columns=text_columns)
    print()
    if plan.sizes["searcher"] > 1:
        added = ", ".join(f"{chance:.2%}" for chance in _added(plan))
        print(f"What each searcher adds to those before it: {added}")
    if "given_found" in plan:
        worth = f", worth {plan.attrs['given_value']:.4f}" if plan.attrs["discount"] < 1 else ""
        print(f"With your routes, the chance of a find is {float(plan.given_found[-1]):.2%}{worth}.")
    print(verdict(plan))


def _added(plan: xr.Dataset) -> Any:
    return np.diff(plan.found_with.values[:, -1], prepend=0)


def _as_text(routes: Any) -> list[list[str]]:
    return [list(map(str, route.tolist())) for route in routes]
