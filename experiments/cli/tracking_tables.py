"""The result of `track` as JSON, and as a summary for people."""

import json
import sys
from typing import Any

import numpy as np
import orjson
import xarray as xr

from experiments.cli.console import note, print_table
from inference.forward import likeliest
from inference.online import Tracker
from inference.queries import best_survey, entropy, survey_information
from inference.unrolling import ImpossibleEvidence
from model.arrays import Floats
from model.description import Model
from model.space.distances import within
from model.space.plane import Plane
from model.space.stored import stored_time

_TOP_NODES, _LAST_ROUNDS = 5, 20
_AREA = 100.0  # metres of road around a place, in the summary
_CANDIDATES = 500  # for each area


def print_beliefs_json(beliefs: xr.Dataset, fitted: xr.Dataset | None) -> None:
    """The beliefs go out a round at a time: as text they take several times their own room."""
    document: dict[str, Any] = {
        "nodes": list(map(str, beliefs["node"].values.tolist())),
        "rounds": beliefs["round"].values.tolist(),
        "log_likelihood": beliefs.log_likelihood.item(),
        "path": list(map(str, beliefs["path"].values.tolist())),
    }
    document |= {name: beliefs[name].values.tolist() for name in ("x", "y", "metres") if name in beliefs}
    if "time" in beliefs:
        document["times"] = [stored_time(beliefs, round) for round in document["rounds"]]
    if "restarted" in beliefs:
        document["restarts"] = beliefs.attrs["restarts"]
    if fitted is not None and "transition" in fitted:
        document["fit"] = {"transition": fitted.transition.values.tolist()}
    elif fitted is not None:
        document["fit"] = {
            name: {"estimate": best, "interval": interval} for name, best, interval in _fits(fitted)
        }
    sys.stdout.write(json.dumps(document)[:-1] + ', "belief": [')
    for step, belief in enumerate(beliefs.belief.values):
        numbers = orjson.dumps(np.ascontiguousarray(belief), option=orjson.OPT_SERIALIZE_NUMPY)
        sys.stdout.write((", " if step else "") + numbers.decode())
    print("]}")


def _fits(fitted: xr.Dataset) -> list[tuple[str, float, list[float]]]:
    columns = (fitted[name].values.tolist() for name in ("parameter", "estimate", "low", "high"))
    return [(name, best, [low, high]) for name, best, low, high in zip(*columns, strict=True)]


def note_unfitted(fitted: xr.Dataset) -> None:
    for name, value, interval in _fits(fitted) if "estimate" in fitted else []:
        if interval == [0, 1]:
            note(f"note: the log says nothing about {name}, so it keeps its given value, {value:g}")


def print_fit(fitted: xr.Dataset) -> None:
    if "transition" in fitted:
        ending = "converged" if fitted.attrs["converged"] else "did not converge"
        print(f"The transition matrix {ending} in {fitted.sizes['iteration']} steps; --json prints it.\n")
        return
    rows = [(name, f"{best:.3f}", f"{low:.3f} to {high:.3f}") for name, best, (low, high) in _fits(fitted)]
    print_table(["fitted", "estimate", "95% interval"], rows)
    print()


def print_summary(model: Model, beliefs: xr.Dataset) -> None:
    graph, now, last = model.graph, beliefs.belief[-1], int(beliefs["round"][-1])
    if beliefs.attrs["smooth"]:
        _print_rounds(model, beliefs.tail(round=_LAST_ROUNDS))
    when = f"at {stored_time(beliefs, last)} (round {last})" if "time" in beliefs else f"after round {last}"
    if graph is model.map:
        order = np.argsort(-now.values.round(12), kind="stable")[:_TOP_NODES]
        rows = [(graph.labels[node], f"{now.values[node]:.4g}") for node in order if now.values[node] > 0]
        print_table(["node", "probability"], rows, title=f"Likeliest nodes {when}")
        print(f"\nEntropy: {entropy(now).item():.2f} bits, of at most {np.log2(len(graph)):.2f}")
    else:
        _print_areas(model, now.values, when)
    print(f"Log-likelihood of the log: {beliefs.log_likelihood.item():z.4f}")
    if "restarted" in beliefs:
        print(
            f"Estimated with {beliefs.attrs['particles']:,} particles; restarts: {beliefs.attrs['restarts']}"
        )
    if graph is model.map:
        print(_advice(model, beliefs))


def _print_areas(model: Model, belief: Floats, when: str) -> None:
    """One node of a cut road holds little. So name the likeliest areas, and count no node in two."""
    graph, metres, left = model.graph, model.metres, belief.copy()
    assert metres is not None
    plane = None if graph.coordinates is None else Plane(graph)
    rows: list[Any] = []
    while len(rows) < _TOP_NODES and left.max() > 0:
        centres = np.argsort(-left / metres, kind="stable")[: min(_CANDIDATES, np.count_nonzero(left))]
        start, node = within(graph, centres, _AREA)
        best = np.add.reduceat(left[node], start[:-1]).round(12).argmax()
        area, place = node[start[best] : start[best + 1]], []
        if plane is not None:
            xy = plane.coordinates.xy[[centres[best]]]
            place = [
                "{1:.5f},{0:.5f}".format(*plane.lon_lat(xy)[0])
                if plane.on_earth
                else "{:.7g},{:.7g}".format(*xy[0])
            ]
        rows.append((left[area].sum(), graph.labels[centres[best]], *place))
        left[area] = 0
    header = ["node", *([] if plane is None else ["lat,lon" if plane.on_earth else "x,y"])]
    table = [(*place, f"{chance:.3g}") for chance, *place in sorted(rows, key=lambda row: -row[0])]
    title = f"Likeliest places {when}, each with the roads within {_AREA:g} m"
    print_table([*header, "probability"], table, title=title, text_columns=len(header))
    order = np.argsort(-belief / metres)
    half, most = np.cumsum(metres[order])[np.searchsorted(np.cumsum(belief[order]), [0.5, 0.9])] / 1000
    total = metres.sum() / 1000
    print(f"\nOf {total:,.1f} km of road, {half:,.4g} km hold 50% and {most:,.4g} km hold 90%")


def _print_rounds(model: Model, beliefs: xr.Dataset) -> None:
    labels, metres = beliefs["node"].values, model.metres if model.graph is not model.map else None
    best = [likeliest(belief if metres is None else belief / metres) for belief in beliefs.belief.values]
    rows = [
        (round, labels[top], f"{belief[top]:.4g}", node)
        for round, top, belief, node in zip(
            beliefs["round"].values, best, beliefs.belief.values, beliefs["path"].values, strict=True
        )
    ]
    title = f"The last {len(rows)} round(s), given the whole log"
    print_table(["round", "likeliest", "probability", "best path"], rows, title=title, text_columns=2)
    print()


def _advice(model: Model, beliefs: xr.Dataset) -> str:
    agent = beliefs.agent.values[-1] if "agent" in beliefs else None
    if beliefs.attrs["caught"]:
        return f"The target was caught on node {agent}."
    graph = model.graph
    tracker = Tracker(graph, agent=agent, transition=model.motion, start=beliefs.belief.values[-1])
    try:
        tracker.predict()
    except ImpossibleEvidence:
        return f"If the observer stays on node {agent}, the target is certain to reach it next round."
    coming = tracker.to_xarray()
    node = best_survey(coming, graph=graph, sensor=model.sensor)
    place = graph.position[node]
    bits = survey_information(coming, graph=graph, sensor=model.sensor).values[place]
    when = f"round {int(beliefs['round'][-1]) + 1}" + ("" if agent is None else ", if the observer stays")
    return (
        f"Best survey in {when}: node {node} (probability {coming.values[place]:.4g}, worth {bits:.2f} bits)"
    )
