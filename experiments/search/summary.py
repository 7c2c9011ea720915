"""A plan in words, in tables and as JSON."""

from typing import Any

import numpy as np
import xarray as xr

from experiments.report.results import Summary
from experiments.report.tables import ReportTable
from experiments.tracking.parameters import hidden_summary
from model.maps.reach import OutOfReach
from model.support.display import percent

_ROWS = 20  # a longer search shows some of its rounds


def verdict(plan: xr.Dataset) -> str:
    """The chance of a find, and how much better a plan could be if that is known."""
    value, bound, discount = (plan.attrs[name] for name in ("value", "upper_bound", "discount"))
    chance = f"The chance of a find is {percent(float(plan.found[-1]), 2)}"
    if discount < 1:
        chance += f", worth {value:.4f} at a discount of {discount:g}"
    if "leg_text" in plan:
        return f"{chance}."
    if plan.attrs["optimal"]:
        return f"{chance}. This plan is proved optimal."
    most = -(-bound // 1e-4) * 1e-4  # rounded up
    if most >= discount - 1e-9:
        return f"{chance}. Better plans are not ruled out."
    return f"{chance}. No plan can exceed {most:{'.4f' if discount < 1 else '.2%'}}."


def route_tables(plan: xr.Dataset) -> list[ReportTable]:
    """A briefing for each searcher or, for a search in rounds, one table of everyone's nodes."""
    if "leg_text" not in plan:
        return [_by_round(plan)]
    tables = []
    for searcher in plan.searcher.values:
        legs = _legs(plan, searcher)
        rows = [(leg["time"], leg["text"], leg["place"]) for leg in legs]
        kilometres = sum(leg["metres"] for leg in legs) / 1000
        tables.append(
            ReportTable(["time", "what to do", "from"], rows, 3, f"Searcher {searcher}: {kilometres:.1f} km")
        )
    return tables


def outcome(plan: xr.Dataset) -> Summary:
    """What the plan achieves, and what it assumes of the target and the searchers."""
    lines = []
    if "searcher_range" in plan:
        lines.append(
            f"Searchers walk at {_each(plan.speed)} km/h{_off_road(plan)}. "
            f"They have a range of {_each(plan.searcher_range)} m, "
            f"and a miss rate of {_each(plan.searcher_false_negative)}."
        )
    if "in_water" in plan and (
        shares := OutOfReach(*(float(plan[name][0]) for name in OutOfReach._fields)).text()
    ):
        lines.append(f"Of the belief as the search begins, {shares}.")
    if "motion_note" in plan.attrs:
        lines.append(plan.attrs["motion_note"])
    if plan.sizes["searcher"] > 1:
        added = ", ".join(percent(chance, 2) for chance in _added(plan))
        lines.append(f"What each searcher adds to those before it: {added}")
    if "given_found" in plan:
        worth = f", worth {plan.attrs['given_value']:.4f}" if plan.attrs["discount"] < 1 else ""
        chance = percent(float(plan.given_found[-1]), 2)
        lines.append(f"With your routes, the chance of a find is {chance}{worth}.")
    return [*hidden_summary(plan), "\n".join([*lines, verdict(plan)])]


def _off_road(plan: xr.Dataset) -> str:
    if "ground_speed" not in plan:
        return ""
    if not plan.ground_speed.any():
        return ", and keep to the roads (see --searcher-ground-speed)"
    return f" on roads and {_each(plan.ground_speed)} km/h off them"


def as_document(plan: xr.Dataset) -> dict[str, Any]:
    """What --json prints."""
    searchers = plan.searcher.values
    document = {
        "routes": _as_text(plan.way.values[plan.way_searcher.values == searcher] for searcher in searchers),
        "found": plan.found.values[1:],
        "value": plan.attrs["value"],
        "upper_bound": plan.attrs["upper_bound"],
        "optimal": bool(plan.attrs["optimal"]),
        "stops": _as_text(plan.route.values),
        "adds": _added(plan),
    }
    if "leg_text" in plan:
        document["briefings"] = [_legs(plan, searcher) for searcher in searchers]
        for name in "speed", "ground_speed", "searcher_range", "searcher_false_negative":
            document |= {name: plan[name].values} if name in plan else {}
    document |= {name: plan[name].values for name in OutOfReach._fields if name in plan}
    if "given_found" in plan:
        given = {"stops": _as_text(plan.given_route.values), "found": plan.given_found.values[1:]}
        document["given"] = given | {"value": plan.attrs["given_value"]}
    return document | {"interrupted": bool(plan.attrs["interrupted"])}


def _legs(plan: xr.Dataset, searcher: int) -> list[dict[str, Any]]:
    own = plan.leg_searcher.values == searcher
    names = "time", "text", "place", "seconds", "until", "metres"
    columns = [plan[f"leg_{name}"].values[own].tolist() for name in names]
    return [dict(zip(names, leg, strict=True)) for leg in zip(*columns, strict=True)]


def _by_round(plan: xr.Dataset) -> ReportTable:
    from model.maps.stored import stored_time

    last = int(plan["round"][-1])
    every = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200, 500) if last <= _ROWS * step)
    shown = plan.isel(round=[*range(0, last, every), last])
    columns: dict[str, Any] = {"round": shown["round"].values}
    if "time" in plan:
        columns["time"] = [stored_time(plan, round, brief=True) for round in columns["round"].tolist()]
    columns |= {f"searcher {number}": route for number, route in enumerate(shown.route.values, 1)}
    text_columns = len(columns)
    for title, name in ("found", "found"), ("by your routes", "given_found"):
        if name in plan:
            columns[title] = [percent(chance, 2) for chance in shown[name].values]
    title = "" if every == 1 else f"One round in {every}; --out plan.csv has them all"
    return ReportTable(list(columns), _as_text(zip(*columns.values(), strict=True)), text_columns, title)


def _each(by_searcher: xr.DataArray) -> str:
    """One value, if all the searchers have it."""
    values = [f"{value:.4g}" for value in by_searcher.values]
    return values[0] if len(set(values)) == 1 else ", ".join(values)


def _added(plan: xr.Dataset) -> Any:
    return np.diff(plan.found_with.values[:, -1], prepend=0)


def _as_text(rows: Any) -> list[list[str]]:
    return [list(map(str, row)) for row in rows]
