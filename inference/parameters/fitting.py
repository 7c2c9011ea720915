"""Maximum-likelihood estimates: a model's parameters, with intervals, or its whole transition matrix."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.optimize import brentq, minimize

from inference.parameters.baum_welch import PSEUDO_COUNT, baum_welch
from inference.parameters.likelihood import log_likelihood, model_and_logs, require_all_possible
from model.core.parameters import DISTANCE
from model.core.priors import Draws, OneOf, is_prior, median, quantile
from model.description import Model, ModelSource
from model.errors import InputError, check_count
from model.evidence import Evidence
from model.keywords import ModelKeywords
from model.observations import Observations
from model.support.arrays import Floats
from model.support.options import documents

_DROP = 3.841458820694124 / 2  # half the 95% point of χ² with one degree of freedom
_EDGE = 1e-9  # at the very end of a range, evidence can be impossible
_WIDTH = 3  # a parameter without an upper bound is sought within this factor of its given value
_WORST = 1e12  # the cost of impossible evidence, since the optimiser cannot step back from infinity

Cost = Callable[[Floats], float]


class _Range(NamedTuple):
    """Where a parameter is sought. The optimiser knows a value by its position in it, from 0 to 1."""

    low: float
    high: float
    logarithmic: bool = False

    def value(self, position: float) -> float:
        if self.logarithmic:
            return float(self.low * (self.high / self.low) ** position)
        return self.low + (self.high - self.low) * position


@documents(Evidence, ModelKeywords)
def fit(
    graph: ModelSource,
    logs: Any,
    parameters: str | Sequence[str] | None = None,
    *,
    iterations: int = 500,
    pseudo_count: float = PSEUDO_COUNT,
    **keywords: Any,
) -> xr.Dataset:
    """The `estimate(parameter)` that makes the logs likeliest, and its 95% interval, `low` to `high`.

    A parameter about which the logs say nothing keeps its value, and is not `informed`.

    graph: a networkx graph, the path of a graph file, or a `Model`.
    logs: an `Evidence` or a log, as `track` takes, or a list of independent ones.
    parameters: the names of any of the model's, or "transition" for the whole matrix. By default, those with
        a prior, which then only bounds them; failing that, false_negative and any distraction.
    iterations: for "transition", the most steps of Baum–Welch.
    pseudo_count: for "transition", the imagined moves that keep each legal one from probability 0.
    """
    model, seen = model_and_logs(graph, logs, keywords)
    names = _chosen(model, parameters)
    if names == ["transition"]:
        iterations = check_count("`iterations=`", iterations)
        return baum_welch(model, seen, iterations, DISTANCE.number("`pseudo_count=`", pseudo_count))
    table, best = _estimates(model, seen, names)
    if not table.informed.all():  # the optimiser's guess at the others means nothing
        given = {name: _given(model, name) for name in table.index[~table.informed]}
        table.loc[list(given), "estimate"] = list(given.values())
        settled = model.at({name: value for name, value in given.items() if not math.isnan(value)})
        table.loc[table.informed], best = _estimates(settled, seen, table.index[table.informed].tolist())
    return table.to_xarray().assign(log_likelihood=best)


def _chosen(model: Model, parameters: str | Sequence[str] | None) -> list[str]:
    known = [
        name
        for name, value in model.parameters.items()
        if value is None or isinstance(value, Real) or is_prior(value)
    ]
    if parameters is None:
        usual = [name for name in ("distraction", "false_negative") if name in known]
        parameters = list(model.priors) or usual
    listed = parameters.split(",") if isinstance(parameters, str) else parameters
    spellings = {name.lower(): name for name in known}
    typed = [str(name).strip().lower().replace("-", "_") for name in listed]
    names = list(dict.fromkeys(spellings.get(name, name) for name in typed))
    if names != ["transition"] and not (names and set(names) <= set(known)):
        expected = f"some of {', '.join(known)}, or " if known else ""
        raise InputError(f"cannot fit {', '.join(names)} in this model; expected {expected}transition alone")
    return names


def _given(model: Model, name: str) -> float:
    value = model.parameters[name]
    return median(value) if is_prior(value) else math.nan if value is None else float(value)


def _range(model: Model, name: str) -> _Range:
    prior = model.priors.get(name)
    quantity = model.quantity(name)
    if isinstance(prior, OneOf | Draws):
        return _Range(min(prior.values), max(prior.values))
    if prior is not None:
        return _Range(float(quantile(prior, _EDGE)), float(quantile(prior, 1 - _EDGE)))
    if (quantity.low, quantity.high) == (0, 1):
        return _Range(0.0, 1.0)
    value = _given(model, name)
    if not (quantity.low == 0 and value > 0):
        raise InputError(f"to fit {name}, say where it may lie: give it a prior, such as Between(LOW, HIGH)")
    return _Range(value / _WIDTH, value * _WIDTH, logarithmic=True)


def _estimates(model: Model, seen: list[Observations], names: list[str]) -> tuple[pd.DataFrame, float]:
    ranges = [_range(model, name) for name in names]

    def values(positions: Any) -> list[float]:
        return [each.value(position) for each, position in zip(ranges, positions, strict=True)]

    def model_at(positions: Floats) -> Model:
        return model.at(dict(zip(names, values(positions), strict=True)))

    def cost(positions: Floats) -> float:
        return min(-log_likelihood(model_at(positions), seen), _WORST)

    guess = min(map(np.array, product((0.1, 0.45, 0.8), repeat=len(names))), key=cost)
    require_all_possible(model_at(guess), seen)
    best, lowest = _minimise(cost, guess)
    low = np.array([_limit(cost, best, lowest, index, 0.0) for index in range(len(names))])
    high = np.array([_limit(cost, best, lowest, index, 1.0) for index in range(len(names))])
    columns = {"estimate": np.round(values(best), 8), "low": values(low), "high": values(high)}
    for index, each in enumerate(ranges):
        if each.logarithmic and (low[index] == 0) != (high[index] == 1):
            raise InputError(
                f"the interval of {names[index]} reaches past {each.low:.3g} to {each.high:.3g}, "
                "where it was sought; give it a prior that says where it may lie, such as LOW..HIGH"
            )
    table = pd.DataFrame(columns, pd.Index(names, object, name="parameter"), dtype=float)
    return table.assign(informed=(low > 0) | (high < 1)), -lowest


def _minimise(cost: Cost, guess: Floats) -> tuple[Floats, float]:
    if not len(guess):
        return guess, cost(guess)

    # As p = sin²(angle), a probability needs no bounds, and its information is about even everywhere.
    def positions(angles: Floats) -> Floats:
        return np.clip(np.sin(angles) ** 2, _EDGE, 1 - _EDGE)

    angles = np.arcsin(np.sqrt(np.clip(guess, 0.01, 0.99)))
    options = {"eps": 1e-7, "ftol": 1e-11}
    found = minimize(lambda at: cost(positions(at)), angles, method="L-BFGS-B", options=options)
    return positions(found.x), float(found.fun)


def _limit(cost: Cost, best: Floats, lowest: float, index: int, end: float) -> float:
    """How far one parameter can go toward `end`, with the others refitted, and still not be rejected."""

    def excess(position: float) -> float:
        _, profile = _minimise(
            lambda others: cost(np.insert(others, index, position)), np.delete(best, index)
        )
        # The square root is nearly linear in the position, so its root is found in a few steps.
        return float(np.sqrt(max(profile - lowest, 0)) - np.sqrt(_DROP))

    edge = float(np.clip(end, _EDGE, 1 - _EDGE))
    return end if excess(edge) <= 0 else float(brentq(excess, best[index], edge, xtol=1e-7, rtol=1e-4))
