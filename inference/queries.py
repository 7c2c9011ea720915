"""Questions about a belief: how spread it is, and where to look next."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np
import xarray as xr

from inference.forward import TIE, likeliest
from inference.tensors import node_index
from model.arrays import Floats
from model.errors import InputError, check_probability

Belief = xr.DataArray | Mapping[Hashable, float]


def _as_array(belief: Belief) -> xr.DataArray:
    if isinstance(belief, Mapping):
        return xr.DataArray(list(belief.values()), {"node": node_index(list(belief))}, "node")
    if "node" not in getattr(belief, "dims", ()):
        raise InputError("expected a belief: a DataArray over node, or a mapping from node to probability")
    return belief


def entropy(belief: Belief) -> xr.DataArray:
    """Shannon's entropy in bits over the `node` dimension: 0 when certain, log₂ n when uniform on n nodes."""
    bits = xr.apply_ufunc(
        lambda values: _surprise(values).sum(axis=-1), _as_array(belief), input_core_dims=[["node"]]
    )
    return bits.rename("entropy")  # type: ignore[no-any-return]


def _surprise(probability: Floats) -> Floats:
    """−p log₂ p, which is 0 at 0."""
    terms = np.log2(probability, out=np.zeros(np.shape(probability)), where=probability > 0)
    terms *= probability
    return np.abs(terms, out=terms)


def _coin(probability: Floats) -> Floats:
    return _surprise(probability) + _surprise(1 - probability)


def survey_information(
    belief: Belief, *, false_negative: float = 0.0, false_positive: float = 0.0
) -> xr.DataArray:
    """For each node, the bits by which surveying it is expected to lower the entropy."""
    hit = 1 - check_probability("false_negative", false_negative)
    alarm = check_probability("false_positive", false_positive)
    belief = _as_array(belief)
    there = belief.values
    noise = there * _coin(np.array(hit)) + (1 - there) * _coin(np.array(alarm))
    bits = np.maximum(_coin(there * hit + (1 - there) * alarm) - noise, 0)
    return belief.copy(data=bits).rename("information")


def best_survey(belief: Belief, *, false_negative: float = 0.0, false_positive: float = 0.0) -> Hashable:
    """The most informative node to survey; among ties, the likeliest, and then the first."""
    belief = _as_array(belief)
    if belief.dims != ("node",):
        raise InputError(f"expected one belief over node, not the dimensions {belief.dims}; select a round")
    bits = survey_information(belief, false_negative=false_negative, false_positive=false_positive).values
    candidates = np.where(bits >= bits.max() * (1 - TIE) - 1e-15, belief.values, -1).astype(float)
    return belief["node"].values.tolist()[likeliest(candidates)]  # type: ignore[no-any-return]
