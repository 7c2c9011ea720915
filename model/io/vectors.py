"""A user's beliefs, likelihoods and sensor tables, as checked arrays in the graph's order of nodes.

Labelled values (a mapping, pandas, xarray) may list the nodes in any order. Others follow the graph's.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from model.core.graph import Graph
from model.core.nodes import NodeFinder, whole_number
from model.errors import InputError, check_probability
from model.maps.map import as_map
from model.maps.space import MapSpace
from model.support.arrays import Floats, Integers

SUM_TOLERANCE = 2e-5  # thirds typed to five decimals pass, and are then scaled to sum to 1


class RoundVectors(NamedTuple):
    """log P(evidence | node), for some rounds."""

    rounds: Integers  # (rows,)
    table: Floats  # (rows, nodes)


def source_name(source: Any) -> str:
    """How a stored file names an argument: a path or a label as it is, and any other object as given."""
    return str(source) if isinstance(source, str | PathLike | Real | tuple) else "given in Python"


def as_belief(space: MapSpace, belief: Any, name: str) -> Floats:
    """From a node, a table of node,probability, or weights for the nodes. A node left out counts 0."""
    graph = space.graph
    if _is_table(graph, belief):
        belief = _read_table(space, belief, "probability")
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
        column = name
        name = f"{column} ({source_name(values)})"
        values = _read_table(MapSpace(as_map(graph)), values, column)
    elif not isinstance(values, Mapping) and not np.ndim(values):
        return np.full(len(graph), check_probability(name, values))
    vector = as_likelihood(graph, values, name)
    check_probability(name, float(vector.max()))
    return vector


def as_sensor_table(space: MapSpace, table: Any) -> tuple[list[Hashable], Integers, Floats]:
    """The reports, the surveyed cells, and a (surveyed, cell, report) array of P(report | surveyed, cell).

    Where roads are cut, the table may be over the map's own nodes. Each then stands for the cells nearest it.
    """
    name = "the sensor table"
    axes = ("surveyed", "node", "report")
    if set(getattr(table, "dims", ())) == set(axes):
        table = table.transpose(*axes)
    numbers = _numbers(table, name)
    labelled = len(getattr(table, "dims", ())) == 3
    surveyed, nodes, reports = [table.indexes.get(dim) for dim in table.dims] if labelled else [None] * 3
    graph = space.graph if numbers.shape[1:2] == (len(space),) else space.map
    rows = len(graph) if surveyed is None else len(surveyed)
    if numbers.ndim != 3 or numbers.shape[:2] != (rows, len(graph)):
        raise InputError(
            f"{name} has the shape {numbers.shape}, and the map has {len(graph):,} nodes; expected "
            f"({rows}, {len(graph)}, reports), by surveyed node, true node and report"
        )
    surveyed = graph.labels if surveyed is None else surveyed
    cells = np.array([space.finder.require(label, f"{name}: node") for label in surveyed], np.int64)
    if len(set(cells.tolist())) < len(cells):
        raise InputError(f"{name} lists a surveyed node twice; expected each once")
    numbers = _ordered(graph, nodes, numbers.swapaxes(1, 2), name, complete=True).swapaxes(1, 2)
    numbers = as_distributions(numbers, name, surveyed, graph)
    if graph is not space.graph:
        numbers = numbers[:, space.spread(np.arange(len(graph)))]
    return list(range(numbers.shape[2]) if reports is None else reports), cells, numbers


def as_distributions(table: Any, name: str, surveyed: Sequence[Hashable], graph: Graph) -> Floats:
    """A (surveyed, node, report) table, checked to sum to 1 over the reports."""
    numbers = _checked(_numbers(table, name), name)
    totals = numbers.sum(axis=2, keepdims=True)
    wrong = np.argwhere(np.abs(totals - 1) > SUM_TOLERANCE)
    if len(wrong):
        survey, node, _ = wrong[0]
        place = f"a survey of node {surveyed[survey]} with the target on node {graph.labels[node]}"
        raise InputError(f"{name}: the reports of {place} sum to {totals[survey, node, 0]:.9g}; expected 1")
    return numbers / totals


def _is_table(graph: Graph, source: Any) -> bool:
    """A node's label wins over a file of that name."""
    if isinstance(source, str):
        return NodeFinder(graph).find(source) is None and (
            os.path.isfile(source) or Path(source).suffix[1:].isalpha()
        )
    return isinstance(source, PathLike) or hasattr(source, "columns")


def _read_table(space: MapSpace, source: Any, column: str) -> dict[Hashable, float]:
    from model.io.node_values import read_node_values

    positions, values = read_node_values(source, space, column)
    return {space.graph.labels[node]: value for node, value in zip(positions.tolist(), values, strict=True)}


def as_likelihood(graph: Graph, likelihood: Any, name: str = "the likelihood") -> Floats:
    return _checked(_vector(graph, likelihood, name), name)


def _vector(graph: Graph, values: Any, name: str) -> Floats:
    vector = _ordered(graph, *_labelled(values), name, complete=True)
    if vector.ndim != 1:
        raise InputError(f"{name} has the shape {vector.shape}; expected one number for each node")
    return vector


def as_round_vectors(graph: Graph, evidence: Any, first_round: int, *, logs: bool) -> RoundVectors:
    """From a mapping of rounds to vectors, or a (round, node) table, of likelihoods or their `logs`.

    A table's rows count from `first_round` unless they have labels. None, a row of NaN or a masked row
    stands for no evidence.
    """
    name = "the log-likelihood" if logs else "the likelihood"
    if isinstance(evidence, list):
        evidence = dict(enumerate(evidence, first_round))
    if isinstance(evidence, Mapping):
        rounds = _rounds(list(evidence))
        table = np.full((len(evidence), len(graph)), np.nan)
        for row, (round, vector) in zip(table, evidence.items(), strict=True):
            if vector is not None:
                row[:] = _vector(graph, vector, f"{name} of round {round}")
    else:
        labels, nodes = None, None
        if hasattr(evidence, "dims"):
            if set(evidence.dims) != {"round", "node"}:
                raise InputError(f"{name} has the dimensions {evidence.dims}; expected round and node")
            evidence = evidence.transpose("round", "node")
            labels, nodes = evidence.indexes.get("round"), evidence.indexes.get("node")
        elif hasattr(evidence, "columns"):
            labels, nodes = evidence.index, evidence.columns
        table = _ordered(graph, nodes, evidence, name, complete=True)
        if table.ndim != 2:
            raise InputError(f"{name} has the shape {table.shape}; expected a row for each round")
        rounds = np.arange(len(table)) + first_round if labels is None else _rounds(labels)
    if np.isnan(table[:, 0]).any():
        table = np.where(np.isnan(table).all(axis=1, keepdims=True), 0.0 if logs else 1.0, table)
    if not logs:
        with np.errstate(divide="ignore"):
            table = np.log(_checked(table, name))
    if not table.max(initial=0) < np.inf:
        raise InputError(f"{name} must hold numbers below infinity, with none missing")
    return RoundVectors(rounds, table)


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
    # A belief may name several spots in one cell of a road, or of the ground.
    wrong = np.flatnonzero(counts != 1 if complete else (counts > 1) & (graph.aliases is None))
    if len(wrong):
        raise InputError(
            f"{name} gives {counts[wrong[0]]} numbers for node {graph.labels[wrong[0]]}; expected one"
        )
    ordered = np.zeros((*numbers.shape[:-1], len(graph)))
    if counts.max() > 1:
        np.add.at(ordered.T, positions, numbers.T)
    else:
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
