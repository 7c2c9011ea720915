"""The result of `track` as JSON, and as a summary for people."""

import json
import sys
from typing import Any

import numpy as np
import orjson
import xarray as xr

from experiments.cli.console import note, print_summary, print_table
from experiments.tracking.parameters import hidden_summary
from inference.queries import best_survey, entropy, survey_information
from inference.recursions.extremes import likeliest
from inference.recursions.hmm import ImpossibleEvidence
from inference.tracking import track
from model.compiled import probably_brief
from model.description import Model
from model.maps.motions import endless_note
from model.maps.reach import OutOfReach
from model.maps.stored import stored_time
from model.maps.summary import RADIUS, extent, likeliest_places
from model.support.arrays import Floats
from model.support.display import number

_TOP_NODES, _LAST_ROUNDS = 5, 20


def print_beliefs_json(beliefs: xr.Dataset, fitted: xr.Dataset | None) -> None:
    """The beliefs go out a round at a time: as text they take several times their own room."""
    document: dict[str, Any] = {
        "nodes": list(map(str, beliefs["node"].values.tolist())),
        "rounds": beliefs["round"].values.tolist(),
        "log_likelihood": beliefs.log_likelihood.item(),
        "path": list(map(str, beliefs["path"].values.tolist())),
    }
    for name in ("x", "y", "metres", "square_metres"):
        if name in beliefs:  # `beyond` has no place, and JSON no NaN
            document[name] = beliefs[name].to_masked_array().tolist()
    document |= {name: beliefs[name].values.tolist() for name in OutOfReach._fields if name in beliefs}
    if "time" in beliefs:
        document["times"] = [stored_time(beliefs, round) for round in document["rounds"]]
    if "restarted" in beliefs:
        document["restarts"] = beliefs.attrs["restarts"]
    if "parameter_mean" in beliefs:
        now = beliefs[["parameter_mean", "parameter_low", "parameter_high"]].isel(round=-1, drop=True)
        document["parameters"] = {
            name: {"mean": mean, "interval": interval}
            for name, mean, *interval in now.to_pandas().itertuples()
        }
    if "behaviour_belief" in beliefs:
        document["behaviours"] = beliefs.behaviour_belief.to_pandas().to_dict("list")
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
    if "informed" in fitted:
        for name, value, _ in _fits(fitted.sel(parameter=~fitted.informed)):
            note(f"note: the log says nothing about {name}, so it keeps its given value, {value:g}")


def print_fit(fitted: xr.Dataset) -> None:
    if "transition" in fitted:
        ending = "converged" if fitted.attrs["converged"] else "did not converge"
        print(f"The transition matrix {ending} in {fitted.sizes['iteration']} steps; --json prints it.\n")
        return
    rows = [(name, f"{best:.3f}", f"{low:.3f} to {high:.3f}") for name, best, (low, high) in _fits(fitted)]
    print_table(["fitted", "estimate", "95% interval"], rows)
    print()


def print_beliefs(model: Model, beliefs: xr.Dataset) -> None:
    graph = model.graph
    now = beliefs.belief[-1]
    last = int(beliefs["round"][-1])
    if beliefs.attrs["smooth"]:
        _print_rounds(model, beliefs.tail(round=_LAST_ROUNDS))
    when = f"at {stored_time(beliefs, last)} (round {last})" if "time" in beliefs else f"after round {last}"
    if graph is model.map:
        order = np.argsort(-now.values.round(12), kind="stable")[:_TOP_NODES]
        rows = [(graph.labels[node], number(now.values[node], 4)) for node in order if now.values[node] > 0]
        print_table(["node", "probability"], rows, title=f"Likeliest nodes {when}")
        print(f"\nEntropy: {entropy(now).item():.2f} bits, of at most {np.log2(len(graph)):.2f}")
    else:
        _print_areas(model, now.values, when)
    print(f"Log-likelihood of the log: {beliefs.log_likelihood.item():z.4f}")
    misses = model.parameters.get("false_negative")
    looked = "walked" in beliefs.attrs or False in beliefs.found.values.tolist()
    if not model.keywords.keys() & {"false_negative", "sensor"} and misses and looked:
        print(
            f"A look was taken to miss {misses:.0%} of the time, unless its row says; see --false-negative."
        )
    if endless := endless_note(model.motion):
        print(endless)
    if "restarted" in beliefs:
        print(
            f"Estimated with {beliefs.attrs['particles']:,} particles; restarts: {beliefs.attrs['restarts']}"
        )
    if graph is model.map:
        print(_advice(model, beliefs))
    for table in hidden_summary(beliefs):
        print()
        print_summary([table])


def _print_areas(model: Model, belief: Floats, when: str) -> None:
    space = model.space
    places = likeliest_places(space, belief, _TOP_NODES)
    columns = {"node": [space.graph.labels[place.cell] for place in places]}
    if space.graph.coordinates is not None:
        columns["lat,lon" if space.plane.on_earth else "x,y"] = [place.where for place in places]
    if any(place.street for place in places):
        columns["street"] = [place.street for place in places]
    rows = zip(*columns.values(), [number(place.probability) for place in places], strict=True)
    title = f"Likeliest places {when}, each with all that is within {RADIUS:g} m"
    print_table([*columns, "probability"], list(rows), title=title, text_columns=len(columns))
    print(f"\n{extent(space, belief)}")


def _print_rounds(model: Model, beliefs: xr.Dataset) -> None:
    labels = beliefs["node"].values
    best = [likeliest(model.space.density(belief)) for belief in beliefs.belief.values]
    rows = [
        (round, labels[top], number(belief[top], 4), node)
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
    last = int(beliefs["round"][-1])
    stays = {"round": [last, last + 1], "agent": [agent, agent]}
    try:
        # After a long log the kernels are compiled already.
        coming = probably_brief(lambda: track(model, stays, start=beliefs, history=False)).belief[0]
    except ImpossibleEvidence:
        return f"If the observer stays on node {agent}, the target is certain to reach it next round."
    node = best_survey(coming, graph=model.at_point(model.expansion.median))
    place = graph.position[node]
    bits = survey_information(coming, graph=model.at_point(model.expansion.median)).values[place]
    when = f"round {last + 1}" + ("" if agent is None else ", if the observer stays")
    return (
        f"Best survey in {when}: node {node} (probability {coming.values[place]:.4g}, worth {bits:.2f} bits)"
    )
