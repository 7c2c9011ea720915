"""A user's beliefs and likelihoods, as checked arrays in the graph's order of nodes.

Labelled values (a mapping, pandas, xarray) may list the nodes in any order. Others follow the graph's.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from model.arrays import Floats, Integers
from model.errors import InputError
from model.graph import Graph
from model.nodes import NodeFinder, whole_number


class Likelihoods(NamedTuple):
    """P(evidence | node), for some rounds."""

    rounds: Integers  # (rows,)
    table: Floats  # (rows, nodes)


def as_belief(graph: Graph, belief: Any, name: str) -> Floats:
    """From a node, or from weights for the nodes, among which one left out counts 0."""
    if not isinstance(belief, Mapping | list) and getattr(belief, "ndim", 0) == 0:
        node = belief.item() if hasattr(belief, "item") else belief
        belief = {graph.labels[NodeFinder(graph).require(node, f"{name} node")]: 1}
    vector = _checked(_ordered(graph, *_labelled(belief), name, complete=False), name)
    if vector.ndim != 1 or not vector.any():
        raise InputError(f"{name} must be a node, or one weight for each node, not all 0")
    return vector / vector.sum()


def as_likelihood(graph: Graph, likelihood: Any, name: str = "the likelihood") -> Floats:
    vector = _checked(_ordered(graph, *_labelled(likelihood), name, complete=True), name)
    if vector.ndim != 1:
        raise InputError(f"{name} has the shape {vector.shape}; expected one number for each node")
    return vector


def as_likelihoods(graph: Graph, likelihood: Any, first_round: int) -> Likelihoods:
    """From a mapping of rounds to vectors, or a (round, node) table, whose rows count from `first_round`
    unless they have labels. None, or a row of NaN, stands for no evidence.
    """
    if isinstance(likelihood, list):
        likelihood = dict(enumerate(likelihood, first_round))
    if isinstance(likelihood, Mapping):
        table = np.ones((len(likelihood), len(graph)))
        for row, (round, vector) in zip(table, likelihood.items(), strict=True):
            row[:] = 1 if vector is None else as_likelihood(graph, vector, f"the likelihood of round {round}")
        return Likelihoods(_rounds(list(likelihood)), table)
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
    return Likelihoods(labels, _checked(table, "the likelihood"))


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
    try:
        numbers = np.require(np.asarray(values, float), requirements=["C", "W"])
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold a number for each node") from None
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


def _checked(numbers: Floats, name: str) -> Floats:
    if not (numbers.min(initial=0) >= 0 and numbers.max(initial=0) < np.inf):
        raise InputError(f"{name} must hold finite numbers that are not negative")
    return numbers
