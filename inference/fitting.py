"""Maximum-likelihood estimates: a model's probabilities, with intervals, or its whole transition matrix."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from itertools import product
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr
from scipy.optimize import brentq, minimize

from inference.baum_welch import baum_welch
from inference.tracking import marginals
from inference.unrolling import Unrolled
from model.arrays import Floats
from model.description import Model, ModelOptions, ModelSource, as_model
from model.errors import InputError, check_count
from model.io.logs import Log
from model.motion.named import as_motion
from model.sensors import Detector

PARAMETERS = ("distraction", "false_negative", "false_positive")

_DROP = 3.841458820694124 / 2  # half the 95% point of χ² with one degree of freedom
_EDGE = 1e-9  # at 0 or 1 itself, evidence can be impossible

Cost = Callable[[Floats], float]


def fit(
    graph: ModelSource,
    logs: Any,
    parameters: str | Sequence[str] | None = None,
    *,
    iterations: int = 500,
    **options: Unpack[ModelOptions],
) -> xr.Dataset:
    """The `estimate(parameter)` that makes the logs likeliest, its 95% interval `low` to `high`, and that
    `log_likelihood`. A parameter about which the logs say nothing keeps its value, with the interval 0 to 1.

    logs: a DataFrame or a path, as `track` takes, or a list of independent ones.
    parameters: any of distraction, false_negative and false_positive. By default false_negative, and for
        `pursue` distraction too. The others keep the values given in the options.
        Or "transition", for the whole matrix, in at most `iterations` steps of Baum–Welch.
    """
    model = as_model(graph, options)
    read = [model.read_log(log) for log in (logs if isinstance(logs, list | tuple) else [logs])]
    if not read:
        raise InputError("expected at least one log to fit")
    given = _probabilities(model)
    names = _chosen(given, parameters)
    if names == ["transition"]:
        return baum_welch(model, read, check_count("iterations", iterations))
    table, log_likelihood = _estimates(model, read, names)
    silent = (table.low == 0) & (table.high == 1)
    if silent.any():  # the optimiser's guess at these means nothing
        table.loc[silent, "estimate"] = [given[name] for name in table.index[silent]]
        table.loc[~silent], log_likelihood = _estimates(model, read, table.index[~silent].tolist())
    return table.to_xarray().assign(log_likelihood=log_likelihood)


def _probabilities(model: Model) -> dict[str, float]:
    """The keywords that set one probability in this model, and their values."""
    name, *settings = model.motion.name.split("+")
    pursues = name == "pursue" and not any(setting.startswith("distraction") for setting in settings)
    values = {key: model.attributes.get(key) for key in PARAMETERS[0 if pursues else 1 :]}
    return {key: value for key, value in values.items() if isinstance(value, float)}


def _chosen(given: dict[str, float], parameters: str | Sequence[str] | None) -> list[str]:
    if parameters is None:
        parameters = ["distraction", "false_negative"] if "distraction" in given else ["false_negative"]
    listed = parameters.split(",") if isinstance(parameters, str) else parameters
    names = list(dict.fromkeys(str(name).strip().lower().replace("-", "_") for name in listed))
    if names != ["transition"] and not (names and set(names) <= set(given)):
        known = f"some of {', '.join(given)}, or " if given else ""
        raise InputError(f"cannot fit {', '.join(names)} in this model; expected {known}transition alone")
    return names


def _estimates(model: Model, logs: list[Log], names: list[str]) -> tuple[pd.DataFrame, float]:
    def cost(values: Floats) -> float:
        trial = copy(model)
        tried: dict[str, Any] = model.attributes | dict(zip(names, values.tolist(), strict=True))
        if "distraction" in names:
            trial.motion = as_motion(model.graph, model.motion.name, distraction=tried["distraction"])
        if isinstance(model.sensor, Detector):
            misses = tried["false_negative"] if "false_negative" in names else model.sensor.false_negative
            trial.sensor = Detector(
                model.graph,
                range=model.sensor.range,
                false_negative=misses,
                false_positive=tried["false_positive"],
            )
        return -sum(float(marginals(Unrolled(trial, log), history=False).log_evidence.sum()) for log in logs)

    guess = min(map(np.array, product((0.1, 0.4, 0.8), repeat=len(names))), key=cost)
    best, lowest = _minimise(cost, guess)
    low, high = (
        [_limit(cost, best, lowest, index, end) for index in range(len(names))] for end in (0.0, 1.0)
    )
    columns = {"estimate": best.round(8), "low": low, "high": high}
    return pd.DataFrame(columns, pd.Index(names, object, name="parameter"), dtype=float), -lowest


def _minimise(cost: Cost, guess: Floats) -> tuple[Floats, float]:
    if not len(guess):
        return guess, cost(guess)

    # As p = sin²(angle), a probability needs no bounds, and its information is about even everywhere.
    def probabilities(angles: Floats) -> Floats:
        return np.clip(np.sin(angles) ** 2, _EDGE, 1 - _EDGE)

    angles = np.arcsin(np.sqrt(np.clip(guess, 0.01, 0.99)))
    found = minimize(
        lambda at: cost(probabilities(at)), angles, method="L-BFGS-B", options={"eps": 1e-7, "ftol": 1e-11}
    )
    return probabilities(found.x), float(found.fun)


def _limit(cost: Cost, best: Floats, lowest: float, index: int, end: float) -> float:
    """How far one parameter can go toward `end`, with the others refitted, and still not be rejected."""

    def excess(value: float) -> float:
        profile = _minimise(lambda others: cost(np.insert(others, index, value)), np.delete(best, index))[1]
        # The square root is nearly linear in the value, so its root is found in a few steps.
        return float(np.sqrt(max(profile - lowest, 0)) - np.sqrt(_DROP))

    edge = float(np.clip(end, _EDGE, 1 - _EDGE))
    return end if excess(edge) <= 0 else float(brentq(excess, best[index], edge, xtol=1e-7, rtol=1e-4))
