"""Questions about a belief: how spread it is, and where to look next."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Unpack

import numpy as np
import xarray as xr

from inference.recursions.extremes import likeliest
from inference.recursions.semirings import TIE
from inference.tensors import node_index
from model.core.graph import Graph
from model.core.nodes import NodeFinder
from model.description import Model, ModelSource, as_model
from model.errors import InputError
from model.io.graph_files import read_graph
from model.keywords import SensorKeywords
from model.support.arrays import Floats, owners
from model.support.options import checked, documents

Belief = xr.DataArray | Mapping[Hashable, float]


def _as_array(belief: Belief) -> xr.DataArray:
    if isinstance(belief, xr.Dataset):  # which is a mapping too
        raise InputError("expected a belief, not a whole result; give such as beliefs.belief[-1]")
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


@documents(SensorKeywords)
def survey_information(
    belief: Belief, *, graph: ModelSource | None = None, **sensor: Unpack[SensorKeywords]
) -> xr.DataArray:
    """The bits by which surveying each node is expected to lower the entropy. A range needs `graph`."""
    belief = _as_array(belief)
    labels = belief["node"].values.tolist()
    if graph is None and sensor.get("range"):
        raise InputError("a survey with a range needs the graph, as graph=")
    checked(sensor, SensorKeywords)
    if isinstance(graph, Model):
        model = as_model(graph, sensor)
    else:  # an identity matrix keeps to the map's own nodes
        from scipy.sparse import eye_array

        graph = Graph(labels, []) if graph is None else read_graph(graph)
        model = Model(graph, transition=eye_array(len(graph), format="csr"), **sensor)
    nodes = model.graph
    if len(labels) != len(nodes):
        raise InputError(f"the belief has {len(labels):,} nodes; expected the graph's {len(nodes):,}")
    find = NodeFinder(nodes).require
    position = np.arange(len(nodes)) if tuple(labels) == nodes.labels else np.array(list(map(find, labels)))
    start, node, values, default = model.emissions.table()
    row = owners(start)
    entry = np.argsort(position)[node]

    def mutual_information(probability: Floats) -> Floats:
        """H(report) − H(report | node), a term for each report."""
        covered = probability[entry]
        rest = np.maximum(1 - np.bincount(row, covered, len(default)), 0)
        chance = np.bincount(row, covered * values, len(default)) + rest * default
        noise = np.bincount(row, covered * _surprise(values), len(default)) + rest * _surprise(default)
        return np.maximum((_surprise(np.minimum(chance, 1)) - noise).reshape(len(nodes), -1).sum(axis=1), 0)[
            position
        ]

    bits = np.apply_along_axis(mutual_information, belief.get_axis_num("node"), belief.values)
    return belief.copy(data=bits).rename("information")


@documents(SensorKeywords)
def best_survey(
    belief: Belief, *, graph: ModelSource | None = None, **sensor: Unpack[SensorKeywords]
) -> Hashable:
    """The most informative node to survey; among ties, the likeliest, and then the first."""
    belief = _as_array(belief)
    if belief.dims != ("node",):
        raise InputError(f"expected one belief over node, not the dimensions {belief.dims}; select a round")
    bits = survey_information(belief, graph=graph, **sensor).values
    candidates = np.where(bits >= bits.max() * (1 - TIE) - 1e-15, belief.values, -1).astype(float)
    return belief["node"].values.tolist()[likeliest(candidates)]  # type: ignore[no-any-return]
