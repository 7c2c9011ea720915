"""Beliefs and matrices as xarray objects, under the user's labels."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.indexes import PandasIndex

from model.core.graph import Graph
from model.core.matrices import CSR, as_matrix
from model.core.nodes import node_coordinate
from model.description import ModelSource, as_model
from model.errors import InputError
from model.io.datasets import require_result
from model.io.text import FilePath
from model.support.arrays import Floats, Integers

MAX_MATRIX_NODES = 10_000


def node_index(labels: Sequence[Hashable]) -> Any:
    """The labels as a coordinate. xarray plots text only from a string array, and must not unpack tuples."""
    if set(map(type, labels)) == {str}:
        return np.array(labels)
    values = node_coordinate(labels)
    return pd.Index(values, values.dtype, tupleize_cols=False)


class _ByText:
    """A label and its text select alike, since a file holds such labels as text."""

    __slots__ = ()

    def sel(self: Any, indexers: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if "node" in keywords and "node" in self.indexes:
            keywords["node"] = _among(self.indexes["node"], keywords["node"])
        if indexers and "node" in indexers and "node" in self.indexes:
            indexers = {**indexers, "node": _among(self.indexes["node"], indexers["node"])}
        return super().sel(indexers, *arguments, **keywords)  # type: ignore[misc]


def _among(labels: pd.Index, wanted: Any) -> Any:
    if isinstance(wanted, list):
        return [_among(labels, each) for each in wanted]
    if not isinstance(wanted, str | Real | tuple) or wanted in labels:
        return wanted
    text = labels.map(str)
    return labels[text.get_loc(str(wanted))] if str(wanted) in text else wanted


class _AnyLabelsArray(_ByText, xr.DataArray):
    """xarray can neither plot nor store labels such as tuples. For those two jobs they become text."""

    __slots__ = ()

    @property
    def plot(self) -> Any:  # type: ignore[override]
        return _as_text(self.to_dataset(name="values"))["values"].rename(self.name).plot

    def to_netcdf(self, *arguments: Any, **keywords: Any) -> Any:
        return (
            _as_text(self.to_dataset(name="values"))["values"]
            .rename(self.name)
            .to_netcdf(*arguments, **keywords)
        )


class _AnyLabelsDataset(_ByText, xr.Dataset):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return _AnyLabelsArray(found) if isinstance(found, xr.DataArray) else found

    def to_netcdf(self, *arguments: Any, **keywords: Any) -> Any:
        return _as_text(self).to_netcdf(*arguments, **keywords)


def _as_text(labelled: xr.Dataset) -> xr.Dataset:
    text = np.vectorize(str, [str])
    variables = {
        name: (each.dims, text(each.values), each.attrs) if each.dtype == object else each
        for name, each in labelled.variables.items()
    }
    return xr.Dataset(variables, attrs=labelled.attrs).set_coords(list(labelled.coords))


def dataset(variables: dict[str, Any], coordinates: dict[str, Any], attributes: dict[str, Any]) -> xr.Dataset:
    """A result, whatever its labels are. Each variable is a tuple, as in xarray.

    It skips the merging in `xr.Dataset`, which would take a third of a small call's time.
    """
    found = {name: xr.Variable(*parts) for name, parts in variables.items()}
    axes = coordinates | {name: each.values for name, each in found.items() if each.dims == (name,)}
    indexes: Any = {name: PandasIndex(labels, name, labels.dtype) for name, labels in axes.items()}
    for index in indexes.values():
        found |= index.create_variables()
    kind = _AnyLabelsDataset if any(map(_has_other_labels, found.values())) else xr.Dataset
    return kind._construct_direct(found, set(axes), attrs=attributes, indexes=indexes)


def load_beliefs(path: FilePath) -> xr.Dataset:
    """A stored result of `track`. Its nodes answer to their labels, though the file may hold them as text."""
    stored = require_result(path, "beliefs")
    return _AnyLabelsDataset(stored.data_vars, stored.coords, stored.attrs)


def data_array(*arguments: Any) -> xr.DataArray:
    """As `xr.DataArray` takes them, for a result with labels of any kind."""
    array = xr.DataArray(*arguments)
    variables = array.variable, *array.coords.variables.values()
    return _AnyLabelsArray(array) if any(map(_has_other_labels, variables)) else array


def _has_other_labels(variable: xr.Variable) -> bool:
    """Whether it holds any that are neither all numbers nor all text."""
    return variable.dtype == object and pd.api.types.infer_dtype(variable.values.ravel()) not in (
        "string",
        "empty",
    )


def belief_array(graph: Graph, belief: Floats) -> xr.DataArray:
    return data_array(belief, {"node": node_index(graph.labels)}, "node", "belief")


def matrix_array(graph: Graph, moves: CSR, node: Integers) -> xr.DataArray:
    """A dense (source, destination) array, with each hidden state under the label of its `node`."""
    if len(node) > MAX_MATRIX_NODES:
        raise InputError(f"a dense matrix may have at most {MAX_MATRIX_NODES:,} nodes, not {len(node):,}")
    nodes = node_index(graph.labels)[node]
    axes = {"source": nodes, "destination": nodes}
    return data_array(as_matrix(moves), axes, tuple(axes), "probability")


def transition_matrix(
    graph: ModelSource, moves: Any = None, *, agent: Hashable | None = None, **keywords: Any
) -> xr.DataArray:
    """P(destination | source) as a dense (source, destination) array, for looking at.

    graph: a networkx graph, the path of a graph file, or a `Model`.
    moves: "prey", "predator", or any motion.
    agent: the observer's node, for a motion that reacts.
    keywords: the motion's parameters, such as `distraction`.
    """
    if moves is not None:
        is_target = isinstance(moves, str) and moves in ("prey", "predator")
        keywords["target" if is_target else "transition"] = moves
    model = as_model(graph, keywords, connected=False)
    uncertain = model.priors.keys() & model.motion.parameters.keys()
    if uncertain:
        raise InputError(f"`{min(uncertain)}=` has a prior, but one matrix needs one value")
    model = model.at_point(model.expansion.median)
    if model.chain.varies:
        raise InputError("this motion changes with the round; pass the matrix that it returns for one round")
    position = -1 if agent is None else model.finder.require(agent, "the agent node")
    return matrix_array(model.graph, model.chain.matrix(position), model.chain.node)
