"""A table with a number for each of some nodes, such as node,probability or node,false_negative."""

from typing import Any

import numpy as np
import pandas as pd

from model.arrays import Floats, Integers
from model.graph import Graph
from model.io.rows import as_probability
from model.io.tables import BLANK, Layout, as_table
from model.nodes import NodeFinder


def read_node_values(source: Any, graph: Graph, column: str) -> tuple[Integers, Floats]:
    """The positions of the nodes that a file or DataFrame lists, each once, and their probabilities."""
    layout = Layout(f"the {column} table", {"node": [], column: []}, ["node", column])
    table = as_table(source, layout)
    positions = table.nodes("node", NodeFinder(graph))
    table.refuse(positions == BLANK, "expected a node under node")
    table.refuse(pd.Index(positions).duplicated(), "repeats the node of an earlier row")
    values = table.convert(
        column, as_probability, lambda cell: f"expected a number under {column}, not {cell!r}"
    )
    table.refuse(~((values >= 0) & (values <= 1)), f"expected a probability from 0 to 1 under {column}")
    return positions.astype(np.int64), values
