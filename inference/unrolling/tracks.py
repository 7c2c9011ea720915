"""What the tracks of searchers who found nothing say about a model's target."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from inference.recursions.patches import Patches
from inference.recursions.semirings import lift
from model.core.likelihoods import Likelihoods
from model.core.matrices import CSC, CSR
from model.core.mixtures import by_component
from model.core.sensors import Detections, Emissions, survey_likelihoods
from model.description import Model
from model.maps.log import Log
from model.maps.looks import SEARCHER_RANGE, Looks, Searcher, count_looks, looks_apply
from model.maps.shapes import leg_lengths
from model.maps.tracks import Line, follow_roads, swept_nodes
from model.support.arrays import Floats, Integers, owners, select_rows, starts


class Walked(NamedTuple):
    """The evidence of the tracks of searchers who found nothing."""

    looks: Looks | None  # during the moves
    step: Integers  # (rows,) in order
    likelihoods: Likelihoods  # (rows,) over the hidden states, after the move into that step


def miss_rates(model: Model) -> Floats:
    """The chance that a look misses a target in each hidden state."""
    by_node = np.array([each.false_negative for each in model.expansion.emissions])  # type: ignore[attr-defined]
    return by_node[model.chain.component, model.chain.node]


def searcher_ranges(model: Model) -> Floats:
    """How far a searcher sees a target in each hidden state."""
    if not model.keywords.keys() & {"range", "sensor"}:
        return np.full(model.chain.states, SEARCHER_RANGE)
    return np.array([each.range for each in model.expansion.emissions])[model.chain.component]  # type: ignore[attr-defined]


def sights(ranges: Floats, misses: Floats) -> list[tuple[float, Floats]]:
    """Each of the states' ranges, with miss rates that are 1 for the states that have another."""
    return [(reach, np.where(ranges == reach, misses, 1)) for reach in np.unique(ranges)]


def walked(model: Model, log: Log) -> Walked:
    """From the log's tracks, of which there must be some."""
    chain = model.chain
    if not looks_apply(model.space, chain):
        return _walked_by_round(model, log)
    seconds = model.round_length or 1.0
    lines = [
        follow_roads(model.space, _in_seconds(line, seconds)) for each in log.sweeps for line in each.lines
    ]
    searchers = [
        Searcher(line.when, line.points, None, *sight)
        for sight in sights(searcher_ranges(model), miss_rates(model))
        for line in lines
    ]
    looks = count_looks(model.space, chain, searchers, seconds, len(log) - 1, model.elapsed)
    state = np.flatnonzero(looks.at_end < 1)
    at_end = Likelihoods(np.array([0, len(state)]), state.astype(np.uint32), looks.at_end[state], np.ones(1))
    return Walked(looks, np.array([len(log) - 1]), at_end)


def _in_seconds(line: Line, round_length: float) -> Line:
    """A line that takes no time, as one without times does, is walked at a metre a second."""
    when = line.when * round_length
    if when[-1] == when[0]:
        when[1:] += leg_lengths(line.points).cumsum()
    return line._replace(when=when)


def _walked_by_round(model: Model, log: Log) -> Walked:
    """Each track is a look in each round at what it had in range. A still target gets one for each pass."""
    nodes = len(model.space)
    codes = {}
    for sensor in dict.fromkeys(model.expansion.emissions):
        assert isinstance(sensor, Detections)
        looks = []
        for sweep in log.sweeps:
            step, node = swept_nodes(sweep, model.space, sensor.range, len(log))
            code = step * nodes + node
            looks.append(code[~np.isin(code - nodes, code)] if model.chain.never_moves else code)
        codes[sensor] = np.unique(np.concatenate(looks), return_counts=True)
    steps = np.unique(np.concatenate([code for code, _ in codes.values()]) // nodes)
    rows: dict[Emissions, Likelihoods] = {}
    for sensor, (code, count) in codes.items():
        start = np.append(np.searchsorted(code, steps * nodes), len(code))
        misses = sensor.false_negative[code % nodes] ** count
        rows[sensor] = survey_likelihoods(start, code % nodes, np.zeros(len(steps), bool), misses)
    return Walked(None, steps, by_component([rows[each] for each in model.expansion.emissions], model.chain))


def patched(
    matrix: CSR | CSC, looks: Looks, semiring: int, by_rows: bool, flags: int = 0
) -> tuple[CSC, Patches]:
    """A copy of a matrix in the semiring, which a move may write into, and the looks as its patches.

    flags: how many bits the matrix's states have at their end, beyond the states that the looks name.
    """
    start, other, probability = matrix
    own, wanted = (looks.source, looks.destination) if by_rows else (looks.destination, looks.source)
    first, entry = select_rows(start[:: 2**flags], own)
    transition = owners(first)
    matches = other[entry] >> flags == wanted[transition]
    first, rank = select_rows(starts(np.bincount(transition[matches], minlength=len(own))), looks.transition)
    entry = entry[matches][rank]
    look = owners(first)
    if by_rows:  # single targets search among them
        order = np.argsort(looks.when[look] * len(other) + entry, kind="stable")
        entry = entry[order]
        look = look[order]
    patches = Patches(looks.when[look], entry, lift(semiring, probability[entry] * looks.missed[look]))
    return CSC(start, other, lift(semiring, probability).copy()), patches
