"""What a result says of the hidden state besides the node: the behaviour, the parameters, and all of it."""

from typing import Any

import numpy as np

from inference.intervals import (
    MOST_CONCENTRATED,
    interpolated_interval,
    listed_interval,
    scattered_interval,
    tempered,
)
from model.core.chain import sum_by
from model.core.grid import MOST_AXES, continuous, discrete_axes, product
from model.core.priors import OneOf, learnt_text, priors_text
from model.description import Model
from model.support.arrays import Flags, Floats, Integers

Variables = dict[str, tuple[Any, ...]]


def hidden_variables(model: Model, components: Floats, last: Floats, round: int) -> Variables:
    """From each component's probability by round, and the belief over hidden states in the `last` round."""
    variables: Variables = {}
    if not model.chain.states_are_nodes:
        variables["state_belief"] = ("state", last, {"round": round})
    behaviours = model.expansion.median.motion.behaviours
    by_point = components.reshape(len(components), -1, len(behaviours) or 1)
    if behaviours:
        variables["behaviour"] = ("behaviour", list(behaviours))
        variables["behaviour_belief"] = (("round", "behaviour"), by_point.sum(axis=1))
    if model.priors:
        variables |= _parameter_variables(model, by_point.sum(axis=2))
    return variables


def hidden_now(model: Model, belief: Floats) -> Variables:
    """The behaviour and the parameters by one `belief` over hidden states, without the dimension `round`."""
    by_round = hidden_variables(model, model.chain.on_components(belief[None]), belief, 0)
    by_round.pop("state_belief", None)
    return {
        name: (dims[1:], values[0]) if dims[0] == "round" else (dims, values, *attributes)
        for name, (dims, values, *attributes) in by_round.items()
    }


def path_coordinates(model: Model, components: Integers) -> Variables:
    """The behaviour and the parameters of some paths, from their (sample, round) components."""
    behaviours = model.expansion.median.motion.behaviours
    point, behaviour = np.divmod(components, len(behaviours) or 1)
    coordinates: Variables = {
        name: ("sample", model.expansion.grid.values[name][point[:, 0]]) for name in model.priors
    }
    if behaviours:
        coordinates["behaviour"] = (("sample", "round"), np.array(behaviours)[behaviour])
    return coordinates


def _parameter_variables(model: Model, points: Floats) -> Variables:
    from model.core.learnt import require_near

    grid = model.expansion.grid
    require_near(model.priors, grid.values, points)
    described = {"priors": priors_text(model.priors), "learnt_means": learnt_text(model.priors)}
    variables: Variables = {
        "parameter": ("parameter", list(grid.values)),
        "point_value": (("parameter", "point"), np.array(list(grid.values.values()))),
        "point_weight": ("point", grid.weights, described),
        "point_belief": ("point", points[-1]),
    }
    summaries = []
    for name, column in grid.values.items():
        values, chances = marginal(column, points)
        prior = model.priors[name]
        if isinstance(prior, OneOf):
            ends = listed_interval(values, chances)
            variables[f"{name}_value"] = (f"{name}_value", values)
            variables[f"{name}_belief"] = (("round", f"{name}_value"), chances)
        elif len(continuous(model.priors)) > MOST_AXES:
            ends = scattered_interval(column, grid.weights, points)
        else:
            ends = _grid_interval(model, name, points, chances)
        summaries.append([chances @ values, *ends])
    for name, table in zip(("mean", "low", "high"), np.transpose(summaries, (1, 2, 0)), strict=True):
        variables[f"parameter_{name}"] = (("round", "parameter"), table)
    return variables


def _grid_interval(model: Model, name: str, points: Floats, own: Floats) -> Floats:
    """Where each of its values leaves the others stuck on one point, it seems better known than it is.

    own: the chances of its values, as `marginal` gives them from those of the `points`.
    """
    grid = model.expansion.grid
    others = len(continuous(model.priors)) - 1
    listed = product(discrete_axes(model.priors)).size  # those axes come first

    def is_too_sharp(chances: Floats) -> Flags:
        squares = chances.reshape(len(chances), listed, -1).sum(axis=1) ** 2
        column = grid.values[name]
        given_each = marginal(column[: squares.shape[1]], squares)[1] / marginal(column, chances)[1].clip(
            1e-300
        )
        return np.asarray(given_each.sum(axis=1) > MOST_CONCENTRATED**others)

    values, weights = marginal(grid.values[name], grid.weights)
    ends = interpolated_interval(model.priors[name], values, weights, own)
    stuck = np.flatnonzero(is_too_sharp(points) if others else [])
    if len(stuck):
        _, chances = marginal(grid.values[name], tempered(points[stuck], grid.weights, is_too_sharp))
        low, high = interpolated_interval(model.priors[name], values, weights, chances)
        ends[:, stuck] = np.minimum(ends[0, stuck], low), np.maximum(ends[1, stuck], high)
    return ends


def marginal(column: Floats, points: Floats) -> tuple[Floats, Floats]:
    """A parameter's distinct values, and their chances in each round, from its value at each point."""
    values, which = np.unique(column, return_inverse=True)
    return values, sum_by(which, points)
