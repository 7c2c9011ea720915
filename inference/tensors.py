"""Beliefs and matrices as xarray objects, under the user's labels."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from inference.models import TARGETS, Model
from model.arrays import Floats
from model.errors import InputError
from model.graph import Graph
from model.io.graph_files import GraphSource
from model.motion import as_matrix
from model.nodes import node_coordinate

MAX_MATRIX_NODES = 10_000


def node_index(labels: Sequence[Hashable]) -> Any:
    """The labels as a coordinate. xarray plots text only from a string array, and must not unpack tuples."""
    if set(map(type, labels)) == {str}:
        return np.array(labels)
    values = node_coordinate(labels)
    return pd.Index(values, values.dtype, tupleize_cols=False)


def belief_array(graph: Graph, belief: Floats) -> xr.DataArray:
    return xr.DataArray(belief, {"node": node_index(graph.labels)}, "node", "belief")


def transition_matrix(
    graph: GraphSource, moves: Any = "prey", *, agent: Hashable | None = None, distraction: float = 0.4
) -> xr.DataArray:
    """P(destination | source) as a dense (source, destination) array, for looking at.

    `moves` is "prey", "predator" (which needs the observer's node, `agent`), or a matrix of one's own.
    """
    if isinstance(moves, str) and moves in TARGETS:
        model = Model(graph, target=moves, distraction=distraction)
    elif callable(moves):
        raise InputError("this motion changes with the round; pass the matrix that it returns for one round")
    else:
        model = Model(graph, transition=moves)
    if len(model.graph) > MAX_MATRIX_NODES:
        raise InputError(
            f"a dense matrix may have at most {MAX_MATRIX_NODES:,} nodes, not {len(model.graph):,}"
        )
    matrix = as_matrix(
        model.motion.moves(0, -1 if agent is None else model.finder.require(agent, "the agent node"))
    )
    nodes = node_index(model.graph.labels)
    return xr.DataArray(
        matrix, {"source": nodes, "destination": nodes}, ("source", "destination"), "probability"
    )
