"""A user's beliefs, likelihoods and sensor tables, as checked arrays in the graph's order of nodes.

Labelled values (a mapping, pandas, xarray) may list the nodes in any order. Others follow the graph's.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from model.arrays import Floats, Integers
from model.errors import InputError, check_probability
from model.graph import Graph
from model.nodes import NodeFinder, whole_number

SUM_TOLERANCE = 2e-5  # thirds typed to five decimals pass, and are then scaled to sum to 1


class RoundVectors(NamedTuple):
    """P(evidence | node), for some rounds."""

    rounds: Integers  # (rows,)
    table: Floats  # (rows, nodes)


def source_name(source: Any) -> str:
    """How a stored file names an argument: a path or a label as it is, and any other object as given."""
    return str(source) if isinstance(source, str | PathLike | Real | tuple) else "given in Python"


def as_belief(graph: Graph, belief: Any, name: str) -> Floats:
    """From a node, a table of node,probability, or weights for the nodes. A node left out counts 0."""
    if _is_table(graph, belief):
        belief = _read_table(graph, belief, "probability")
    elif not isinstance(belief, Mapping | list) and getattr(belief, "ndim", 0) == 0:
        node = belief.item() if hasattr(belief, "item") else belief
        belief = {graph.labels[NodeFinder(graph).require(node, f"{name} node")]: 1}
    vector = _checked(_ordered(graph, *_labelled(belief), name, complete=False), name)
    if vector.ndim != 1 or not vector.any():
        raise InputError(f"{name} must be a node, or one weight for each node, not all 0")
    vector = vector / vector.max()  # the sum of large weights could overflow
    return vector / vector.sum()


def as_node_probabilities(graph: Graph, values: Any, name: str) -> Floats:
    """From one probability for all the nodes, or from one for each, as a vector or a table."""
    if isinstance(values, str | PathLike) or hasattr(values, "columns"):
        name, values = f"{name} ({source_name(values)})", _read_table(graph, values, name)
    elif not isinstance(values, Mapping) and not np.ndim(values):
        return np.full(len(graph), check_probability(name, values))
    vector = as_likelihood(graph, values, name)
    check_probability(name, float(vector.max()))
    return vector


def as_sensor_table(graph: Graph, table: Any) -> tuple[list[Hashable], Floats]:
    """The reports' labels, and P(report | surveyed node, true node) as a (surveyed, node, report) array."""
    axes, name = ("surveyed", "node", "report"), "the sensor table"
    if set(getattr(table, "dims", ())) == set(axes):
        table = table.transpose(*axes)
    surveyed, nodes, reports = (
        (table.indexes.get(dim) for dim in table.dims) if _has_three_dims(table) else [None] * 3
    )
    numbers = _numbers(table, name)
    if numbers.ndim != 3 or numbers.shape[:2] != (len(graph),) * 2:
        expected = f"({len(graph)}, {len(graph)}, reports), by surveyed node, true node and report"
        raise InputError(f"{name} has the shape {numbers.shape}; expected {expected}")
    numbers = _ordered(graph, nodes, numbers.swapaxes(1, 2), name, complete=True)
    numbers = _ordered(graph, surveyed, numbers.T, name, complete=True).transpose(2, 0, 1)
    totals = _checked(numbers, name).sum(axis=2, keepdims=True)
    for survey, node, _ in np.argwhere(np.abs(totals - 1) > SUM_TOLERANCE)[:1]:
        place = f"a survey of node {graph.labels[survey]} with the target on node {graph.labels[node]}"
        raise InputError(f"{name}: the reports of {place} sum to {totals[survey, node, 0]:.9g}; expected 1")
    return list(range(numbers.shape[2]) if reports is None else reports), numbers / totals


def _has_three_dims(table: Any) -> bool:
    return len(getattr(table, "dims", ())) == 3


def _is_table(graph: Graph, source: Any) -> bool:
    """A node's label wins over a file of that name."""
    if isinstance(source, str):
        return NodeFinder(graph).find(source) is None and (
            os.path.isfile(source) or Path(source).suffix[1:].isalpha()
        )
    return isinstance(source, PathLike) or hasattr(source, "columns")


def _read_table(graph: Graph, source: Any, column: str) -> dict[Hashable, float]:
    from model.io.node_values import read_node_values

    positions, values = read_node_values(source, graph, column)
    return {graph.labels[node]: value for node, value in zip(positions.tolist(), values, strict=True)}


def as_likelihood(graph: Graph, likelihood: Any, name: str = "the likelihood") -> Floats:
    vector = _checked(_ordered(graph, *_labelled(likelihood), name, complete=True), name)
    if vector.ndim != 1:
        raise InputError(f"{name} has the shape {vector.shape}; expected one number for each node")
    return vector


def as_likelihoods(graph: Graph, likelihood: Any, first_round: int) -> RoundVectors:
    """From a mapping of rounds to vectors, or a (round, node) table, whose rows count from `first_round`
    unless they have labels. None, a row of NaN or a masked row stands for no evidence.
    """
    if isinstance(likelihood, list):
        likelihood = dict(enumerate(likelihood, first_round))
    if isinstance(likelihood, Mapping):
        table = np.ones((len(likelihood), len(graph)))
        for row, (round, vector) in zip(table, likelihood.items(), strict=True):
            if vector is not None and not (np.ma.isMaskedArray(vector) and np.ma.count(vector) == 0):
                row[:] = as_likelihood(graph, vector, f"the likelihood of round {round}")
        return RoundVectors(_rounds(list(likelihood)), table)
    rounds, nodes = None, None
    if hasattr(likelihood, "dims"):
        if set(likelihood.dims) != {"round", "node"}:
            raise InputError(f"the likelihood has the dimensions {likelihood.dims}; expected round and node")
        likelihood = likelihood.transpose("round", "node")
        rounds, nodes = likelihood.indexes.get("round"), likelihood.indexes.get("node")
    elif hasattr(likelihood, "columns"):
        rounds, nodes = likelihood.index, likelihood.columns
    table = _ordered(graph, nodes, likelihood, "the likelihood", complete=True)
    if table.ndim != 2:
        raise InputError(f"the likelihood has the shape {table.shape}; expected a row for each round")
    if np.isnan(table[:, 0]).any():
        table = np.where(np.isnan(table).all(axis=1, keepdims=True), 1.0, table)
    labels = np.arange(len(table)) + first_round if rounds is None else _rounds(rounds)
    return RoundVectors(labels, _checked(table, "the likelihood"))


def _rounds(labels: Any) -> Integers:
    rounds = list(map(whole_number, labels))
    if None in rounds or len(set(rounds)) < len(rounds):
        raise InputError("the rounds of the likelihood must be whole numbers, each given once")
    return np.array(rounds, np.int64)


def _labelled(values: Any) -> tuple[Any, Any]:
    """The nodes that a vector names, or None, and its numbers."""
    if hasattr(values, "dims"):
        return values.indexes.get(values.dims[-1]) if values.dims else None, values
    if isinstance(values, Mapping):
        return list(values), list(values.values())
    return values.index if hasattr(values, "iloc") else None, values


def _ordered(graph: Graph, nodes: Any, values: Any, name: str, *, complete: bool) -> Floats:
    """The numbers, with their last axis in the graph's order."""
    numbers = _numbers(values, name)
    if numbers.shape[-1:] != (len(graph if nodes is None else nodes),):
        raise InputError(
            f"{name} has the shape {numbers.shape}; expected a number for each of {len(graph)} nodes"
        )
    if nodes is None or tuple(nodes) == graph.labels:
        return numbers
    finder = NodeFinder(graph)
    positions = [finder.require(label, f"{name}: node") for label in nodes]
    counts = np.bincount(positions, minlength=len(graph))
    for node in np.flatnonzero(counts != 1 if complete else counts > 1)[:1]:
        raise InputError(f"{name} gives {counts[node]} numbers for node {graph.labels[node]}; expected one")
    ordered = np.zeros((*numbers.shape[:-1], len(graph)))
    ordered[..., positions] = numbers
    return ordered


def _numbers(values: Any, name: str) -> Floats:
    """A masked number becomes NaN, which is missing."""
    try:
        values = np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else values
        return np.require(np.asarray(values, float), requirements=["C", "W"])
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold a number for each node") from None


def _checked(numbers: Floats, name: str) -> Floats:
    if not (numbers.min(initial=0) >= 0 and numbers.max(initial=0) < np.inf):
        raise InputError(f"{name} must hold finite numbers that are not negative, with none missing")
    return numbers
