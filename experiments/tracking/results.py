"""The result of `track`, as a file, as JSON and as a summary for people."""

import json
import sys
from typing import Any, Unpack

import numpy as np
import orjson
import xarray as xr

from experiments.cli.console import print_table
from experiments.output.storage import save_dataset
from inference.forward import likeliest
from inference.online import Tracker
from inference.queries import best_survey, entropy, survey_information
from inference.unrolling import ImpossibleEvidence
from model.description import ModelOptions
from model.graph import Graph
from model.io.text import FilePath

_TOP_NODES, _LAST_ROUNDS = 5, 20


def save_beliefs(beliefs: xr.Dataset, path: FilePath) -> None:
    """Write what `inference.track` returned as beliefs.nc. Unlike `to_netcdf`, it takes any labels."""
    save_dataset(beliefs, path)


def print_beliefs_json(beliefs: xr.Dataset, fitted: xr.Dataset | None) -> None:
    """The beliefs go out a round at a time: as text they take several times their own room."""
    document: dict[str, Any] = {
        "nodes": list(map(str, beliefs["node"].values.tolist())),
        "rounds": beliefs["round"].values.tolist(),
        "log_likelihood": beliefs.log_likelihood.item(),
        "path": list(map(str, beliefs["path"].values.tolist())),
    }
    if "restarted" in beliefs:
        document["restarts"] = beliefs.attrs["restarts"]
    if fitted is not None:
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


def print_fit(fitted: xr.Dataset) -> None:
    rows = [(name, f"{best:.3f}", f"{low:.3f} to {high:.3f}") for name, best, (low, high) in _fits(fitted)]
    print_table(["fitted", "estimate", "95% interval"], rows)
    print()


def print_summary(graph: Graph, beliefs: xr.Dataset, **options: Unpack[ModelOptions]) -> None:
    now, last = beliefs.belief[-1], int(beliefs["round"][-1])
    if beliefs.attrs["smooth"]:
        _print_rounds(beliefs.tail(round=_LAST_ROUNDS))
    order = np.argsort(-now.values.round(12), kind="stable")[:_TOP_NODES]
    rows = [(graph.labels[node], f"{now.values[node]:.4g}") for node in order if now.values[node] > 0]
    print_table(["node", "probability"], rows, title=f"Likeliest nodes after round {last}")
    print(f"\nEntropy: {entropy(now).item():.2f} bits, of at most {np.log2(len(graph)):.2f}")
    print(f"Log-likelihood of the log: {beliefs.log_likelihood.item():.4f}")
    if "restarted" in beliefs:
        print(
            f"Estimated with {beliefs.attrs['particles']:,} particles; restarts: {beliefs.attrs['restarts']}"
        )
    print(_advice(graph, beliefs, options))


def _print_rounds(beliefs: xr.Dataset) -> None:
    labels = beliefs["node"].values
    rows = [
        (round, labels[likeliest(belief)], f"{belief.max():.4g}", node)
        for round, belief, node in zip(
            beliefs["round"].values, beliefs.belief.values, beliefs["path"].values, strict=True
        )
    ]
    title = f"The last {len(rows)} round(s), given the whole log"
    print_table(["round", "likeliest", "probability", "best path"], rows, title=title, text_columns=2)
    print()


def _advice(graph: Graph, beliefs: xr.Dataset, options: ModelOptions) -> str:
    agent = beliefs.agent.values[-1] if "agent" in beliefs else None
    if beliefs.attrs["caught"]:
        return f"The target was caught on node {agent}."
    onward: ModelOptions = {**options, "start": beliefs.belief.values[-1]}
    tracker = Tracker(graph, agent=agent, **onward)
    try:
        tracker.predict()
    except ImpossibleEvidence:
        return f"If the observer stays on node {agent}, the target is certain to reach it next round."
    coming = tracker.to_xarray()
    drone = {name: beliefs.attrs[name] for name in ("false_negative", "false_positive")}
    node = best_survey(coming, **drone)
    place = graph.position[node]
    bits = survey_information(coming, **drone).values[place]
    when = f"round {int(beliefs['round'][-1]) + 1}" + ("" if agent is None else ", if the observer stays")
    return (
        f"Best survey in {when}: node {node} (probability {coming.values[place]:.4g}, worth {bits:.2f} bits)"
    )
