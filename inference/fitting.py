"""Maximum-likelihood estimates of a model's probabilities, with profile-likelihood intervals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, Unpack, cast

import numpy as np
import xarray as xr
from scipy.optimize import brentq, minimize

from inference.chains import Chain
from inference.models import Model, ModelOptions
from inference.motions import Constant, Pursuit
from inference.posterior import infer
from model.arrays import Floats
from model.errors import InputError
from model.io.graph_files import GraphSource
from model.io.logs import read_log

PARAMETERS = ("distraction", "false_negative", "false_positive")

_DROP = 3.841458820694124 / 2  # half the 95% point of χ² with one degree of freedom
_EDGE = 1e-9  # at 0 or 1 itself, evidence can be impossible

Cost = Callable[[Floats], float]


def fit(
    graph: GraphSource,
    logs: Any,
    parameters: str | Sequence[str] | None = None,
    **options: Unpack[ModelOptions],
) -> xr.Dataset:
    """The `estimate(parameter)` that makes the logs likeliest, its 95% interval `low` to `high`, and that
    `log_likelihood`. A parameter about which the logs say nothing gets the interval 0 to 1.

    logs: a DataFrame or a path, as `track` takes, or a list of independent ones.
    parameters: any of distraction, false_negative and false_positive. By default false_negative, and for
        a predator distraction too. The others keep the values given in the options.
    """
    model = Model(graph, **options)
    names = _chosen(model, parameters)
    read = [read_log(log, model.graph) for log in (logs if isinstance(logs, list | tuple) else [logs])]
    if not read:
        raise InputError("expected at least one log to fit")
    fixed = {**options, "transition": model.motion} if isinstance(model.motion, Constant) else options

    def cost(values: Floats) -> float:
        trial = Model(
            model.graph, **cast(ModelOptions, {**fixed, **dict(zip(names, values.tolist(), strict=True))})
        )
        return -sum(float(infer(Chain(trial, log), history=False)[1].sum()) for log in read)

    guess = min(map(np.array, product((0.1, 0.4, 0.8), repeat=len(names))), key=cost)
    best, lowest = _minimise(cost, guess)
    limits = [[_limit(cost, best, lowest, index, end) for index in range(len(names))] for end in (0.0, 1.0)]
    columns = {"estimate": best.round(8), "low": limits[0], "high": limits[1]}
    variables = {name: ("parameter", values) for name, values in columns.items()}
    return xr.Dataset({**variables, "log_likelihood": ((), -lowest)}, {"parameter": names})


def _chosen(model: Model, parameters: str | Sequence[str] | None) -> list[str]:
    pursues = isinstance(model.motion, Pursuit)
    if parameters is None:
        return ["distraction", "false_negative"] if pursues else ["false_negative"]
    given = parameters.split(",") if isinstance(parameters, str) else parameters
    names = list(dict.fromkeys(str(name).strip().lower().replace("-", "_") for name in given))
    if not names or not set(names) <= set(PARAMETERS):
        raise InputError(f"cannot fit {parameters!r}; expected some of {', '.join(PARAMETERS)}")
    if "distraction" in names and not pursues:
        raise InputError("only the built-in predator has a distraction to fit")
    return names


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
