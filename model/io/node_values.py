"""A table with a number for each of some nodes, such as node,probability or node,false_negative."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from model.errors import InputError
from model.io.places import locate_rows
from model.io.rows import AXES
from model.io.tables import BLANK, Layout, as_table
from model.maps.space import MapSpace
from model.support.arrays import Floats, Integers


def read_node_values(source: Any, space: MapSpace, column: str) -> tuple[Integers, Floats]:
    """The positions of the nodes that a file or DataFrame lists, each once, and their probabilities.

    A start, whose `column` is "probability", may list places instead of nodes. Those that mean one node add
    up, and without probabilities all are equally likely.
    """
    axes = AXES if column == "probability" else {}
    layout = Layout(f"the {column} table", {"node": [], column: [], **axes}, [], list(axes))
    table = as_table(source, layout)
    if "node" in table.columns:  # our own files give a node's place beside it
        table = replace(table, columns={name: table.columns[name] for name in table.columns.keys() - axes})
    placed = not table.columns.keys().isdisjoint(axes)
    if not placed and len(table.columns) < 2:
        expected = f"node,{column}" + (", or lat,lon" if axes else "")
        raise InputError(f"{table.places.source}: expected the header {expected}")
    node = table.nodes("node", space.finder)
    locate_rows(table, space, node, table.absent(0.0))
    table.refuse(node == BLANK, "expected a place" if placed else "expected a node under node")
    values = table.probabilities(column) if column in table.columns else table.absent(1 / len(table))
    table.refuse(np.isnan(values), f"expected a probability under {column}")
    if not placed:  # labels from other cells than these may mean one cell, and also add up
        label = pd.Series(table.columns["node"]).astype(str)
        own = (node < len(space.map)) & ~label.str.contains("@")
        repeated = pd.Index(node).duplicated() & (label.duplicated() | own | (not axes))
        table.refuse(np.asarray(repeated), "repeats the node of an earlier row")
    which, nodes = pd.factorize(node)
    return nodes.astype(np.int64), np.bincount(which, values).astype(float)
