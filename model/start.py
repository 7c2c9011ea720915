"""Where the target is before any evidence."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from model.core.chain import Chain
from model.core.priors import OneOf, learnt_text, priors_text
from model.errors import InputError
from model.io.checkpoints import Checkpoint, is_result, last_round
from model.io.datasets import names_dataset, require_result
from model.io.vectors import as_belief
from model.maps.map import Map
from model.maps.places import as_coordinates
from model.maps.reach import require_on_land
from model.maps.space import MapSpace
from model.support.arrays import Floats

_ROLE = "the start"
_OFF_MAP = 2000.0  # metres from the roads, at most, on open ground


def opened(start: Any) -> Any:
    """The start, with the name of a .nc file replaced by the result that it holds."""
    if isinstance(start, OneOf) and any(is_result(each) or names_dataset(each) for each in start.values):
        raise InputError(
            "an earlier result is a whole start, so it cannot be one of several; give `start=` once"
        )
    return require_result(start, "beliefs") if names_dataset(start) or is_result(start) else start


def start_belief(space: MapSpace, start: Any) -> Floats:
    """A probability for each cell, from anything that `start=` takes."""
    if is_result(start):
        return as_belief(space, last_round(start).belief, _ROLE)
    if "round" in getattr(start, "dims", ()) and start.sizes["round"] > 1:
        raise InputError("the start has a belief for each round; give the whole result, or one round of it")
    if isinstance(start, OneOf):
        return np.average([start_belief(space, place) for place in start.values], 0, start.weights)
    if as_coordinates(start, space.finder) is not None:
        start = {space.graph.labels[space.locate(start, _ROLE)]: 1}
    elif isinstance(start, list | np.ndarray) and np.shape(start) == (len(space.map),):
        start = np.pad(as_belief(MapSpace(space.map), start, _ROLE), (0, len(space) - len(space.map)))
    elif isinstance(start, list) and len(start) != len(space):
        raise InputError(
            f"the start is a list of {len(start)}; expected a weight for each of {len(space.map):,} nodes. "
            "For any of several places, give OneOf([…])"
        )
    belief = as_belief(space, start, _ROLE)
    require_on_land(space, belief)
    return belief


def start_places(map: Map, start: Any, lay_out: Callable[[Floats | None], MapSpace]) -> Floats | None:
    """Where `start` lies, as (places, 2) in the map's own coordinates, before there is ground around it.

    A start that names cells is read on the ground that `lay_out` gives around some places, or the whole map.
    """
    plain = MapSpace(map)
    if start is None:
        return None
    if is_result(start) and "ground_xy" in start:
        return start.ground_start_xy.values if "ground_start_xy" in start else None
    if isinstance(start, OneOf):
        return np.vstack([start_places(map, place, lay_out) for place in start.values])  # type: ignore[misc]
    if as_coordinates(start, plain.finder) is not None:
        return plain.locate_typed(start, _ROLE, _OFF_MAP)[0][None]
    if isinstance(start, str | Real | tuple) and (node := plain.finder.find(start)) is not None:
        return plain.plane.coordinates.xy[[node]]
    places = None
    for _ in range(2):  # the second ground is finer where the start is
        space = lay_out(places)
        density = space.density(start_belief(space, start))
        if not density.any():
            raise InputError("the start is off the map; check the numbers and their signs")
        likely = np.flatnonzero(density >= density.max() / 100)
        places = space.plane.coordinates.xy[likely[np.argsort(-density[likely], kind="stable")]]
    return places


def check_hidden_state(
    start: Any,
    checkpoint: Checkpoint | None,
    chain: Chain,
    behaviours: Sequence[str],
    priors: Mapping[str, Any],
) -> None:
    """A belief from `track` must not lose this chain's hidden states in silence, nor take them for others."""
    if checkpoint is not None and checkpoint.states is not None:
        difference = _difference(start, chain, behaviours, priors)
        if difference:
            raise InputError(
                f"the start was tracked with {difference}; give the options that it was tracked with or, "
                "to go on by node alone, give its belief, as start=beliefs.belief[-1]"
            )
    elif chain.states > len(chain.graph) and "round" in getattr(start, "coords", ()):
        warnings.warn(
            "this start is a belief by node, so the rest of the hidden state, such as a heading, starts "
            "afresh; to keep it, track up to that round and give the whole dataset as `start=`",
            stacklevel=4,
        )


def _difference(result: Any, chain: Chain, behaviours: Sequence[str], priors: Mapping[str, Any]) -> str:
    """How the hidden states of a result differ from a model's, if they do."""
    its_priors = result.point_weight.priors if "point_weight" in result else ""
    if its_priors != priors_text(priors):
        return f"the priors {its_priors or 'none'}, and this model has {priors_text(priors) or 'none'}"
    if priors and result.point_weight.attrs.get("learnt_means") not in (None, learnt_text(priors)):
        return "another posterior than the one that this model was given"
    if result.sizes["state"] != chain.states:
        return f"{result.sizes['state']:,} hidden states, and this motion has {chain.states:,}"
    its_behaviours = result["behaviour"].values.tolist() if "behaviour" in result else []
    if its_behaviours != list(behaviours):
        return f"the behaviours {its_behaviours}, and this motion has {list(behaviours)}"
    if list(map(str, result["node"].values.tolist())) != list(map(str, chain.graph.labels)):
        return "other nodes than this map's, or the same in another order"
    return ""
