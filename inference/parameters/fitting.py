"""Maximum-likelihood estimates: a model's parameters, with intervals, or its whole transition matrix."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from inference.parameters.baum_welch import PSEUDO_COUNT, baum_welch
from inference.parameters.likelihood import Likelihood
from inference.parameters.logs import read_logs
from inference.parameters.profiles import EDGE, maximise
from inference.parameters.refining import with_chances
from model.core.learnt import first_priors
from model.core.parameters import DISTANCE
from model.core.priors import OneOf, is_prior, median, quantile
from model.description import Model, ModelSource
from model.errors import InputError, check_count
from model.evidence import Evidence
from model.keywords import ModelKeywords
from model.support.arrays import Floats
from model.support.options import documents

_WIDTH = 3  # a parameter without an upper bound is sought within this factor of its given value


class _Range(NamedTuple):
    """Where a parameter is sought. The optimiser knows a value by its position in it, from 0 to 1."""

    low: float
    high: float
    logarithmic: bool = False

    def value(self, position: Any) -> Any:
        if self.logarithmic:
            return self.low * (self.high / self.low) ** position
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
    likelihood = read_logs(graph, logs, keywords)
    model = likelihood.model
    names = _chosen(model, parameters)
    if names == ["transition"]:
        iterations = check_count("`iterations=`", iterations)
        pseudo_count = DISTANCE.number("`pseudo_count=`", pseudo_count)
        return baum_welch(model, with_chances(likelihood).logs, iterations, pseudo_count)
    table, best = _estimates(likelihood, model, names)
    if not table.informed.all():  # the optimiser's guess at the others means nothing
        given = {name: _given(model, name) for name in table.index[~table.informed]}
        table.loc[list(given), "estimate"] = list(given.values())
        settled = model.at({name: value for name, value in given.items() if not math.isnan(value)})
        table.loc[table.informed], best = _estimates(
            likelihood, settled, table.index[table.informed].tolist()
        )
    _notice_edges(model, table[table.informed])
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
    prior = first_priors(model.priors).get(name)
    quantity = model.quantity(name)
    if isinstance(prior, OneOf):
        return _Range(min(prior.values), max(prior.values))
    if prior is not None:
        return _Range(float(quantile(prior, EDGE)), float(quantile(prior, 1 - EDGE)))
    if (quantity.low, quantity.high) == (0, 1):
        return _Range(0.0, 1.0)
    value = _given(model, name)
    if not (quantity.low == 0 and value > 0):
        raise InputError(f"to fit {name}, say where it may lie: give it a prior, such as Between(LOW, HIGH)")
    return _Range(value / _WIDTH, value * _WIDTH, logarithmic=True)


def _estimates(likelihood: Likelihood, model: Model, names: list[str]) -> tuple[pd.DataFrame, float]:
    """Under a `model` like the likelihood's own. Its other priors are averaged over."""
    ranges = [_range(model, name) for name in names]
    likelihood = likelihood.under(model)

    def values(positions: Floats) -> dict[str, Any]:
        return {
            name: each.value(column) for name, each, column in zip(names, ranges, positions.T, strict=True)
        }

    middle = model.at(values(np.full(len(names), 0.45)))
    others = middle.expansion.grid
    found = maximise(lambda positions: likelihood.averaged(values(positions), others), len(names))
    if found is None:
        likelihood.require_possible(middle)
        raise InputError(
            f"the evidence is possible only in a sliver of {', '.join(names)}; give narrower priors"
        )
    best, low, high, height = found
    likelihood.give_notices(model.at(values(best)))
    for index, each in enumerate(ranges):
        if each.logarithmic and (low[index] == 0) != (high[index] == 1):
            raise InputError(
                f"the interval of {names[index]} reaches past {each.low:.3g} to {each.high:.3g}, "
                "where it was sought; give it a prior that says where it may lie, such as LOW..HIGH"
            )
    table = pd.DataFrame({"estimate": values(best), "low": values(low), "high": values(high)}, dtype=float)
    table.index = pd.Index(names, object, name="parameter")
    return table.assign(estimate=table.estimate.round(8), informed=(low > 0) | (high < 1)), height


def _notice_edges(model: Model, table: pd.DataFrame) -> None:
    """A prior says where to look, and the likelihood may rise beyond it."""
    for name, (estimate, low, high, _) in table.iterrows():
        sought = _range(model, name)
        quantity = model.quantity(name)
        slack = 1e-3 * (sought.high - sought.low)
        for end, edge, limit in (low, sought.low, quantity.low), (high, sought.high, quantity.high):
            if abs(end - edge) < 1e-3 * slack and abs(edge - limit) > slack:
                what = "estimate" if abs(estimate - edge) < slack else "interval"
                words = f"the {what} of {name} stops at {edge:.4g}, the edge of its prior"
                warnings.warn(f"{words}; if it can lie beyond that, widen the prior", stacklevel=3)
