"""What the tracks of searchers who found nothing say about a model's target."""

from __future__ import annotations

from collections.abc import Sequence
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
from model.maps.tracks import Line, Sweep, follow_roads, swept_nodes
from model.maps.walked import stored_sweeps
from model.support.arrays import Flags, Floats, Integers, owners, select_rows, starts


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
    searchers = _searchers(model, earlier_sweeps(model), log.sweeps, seconds)
    looks = count_looks(model.space, chain, searchers, seconds, len(log) - 1, model.elapsed)
    state = np.flatnonzero(looks.at_end < 1)
    at_end = Likelihoods(np.array([0, len(state)]), state.astype(np.uint32), looks.at_end[state], np.ones(1))
    return Walked(looks, np.array([len(log) - 1]), at_end)


def earlier_sweeps(model: Model) -> list[Sweep]:
    """The tracks that count already in the result that a model goes on from."""
    if model.checkpoint is None or model.graph.coordinates is None:
        return []
    return stored_sweeps(model.checkpoint.result, model.space.plane, model.round_length)


def _searchers(model: Model, earlier: list[Sweep], sweeps: Sequence[Sweep], seconds: float) -> list[Searcher]:
    """A searcher for each line and range. Open ground remembers the `earlier` ones, which count no more."""
    every = [*earlier, *sweeps]
    lines = [(index, _in_seconds(line, seconds)) for index, each in enumerate(every) for line in each.lines]
    searchers = []
    for (index, line), goes_on in zip(lines, _go_on([line for _, line in lines]), strict=True):
        counts = index >= len(earlier)
        if counts or model.space.raster is not None:
            when, points = follow_roads(model.space, line)
            ranges, misses = map(_own_or, every[index].sight, (searcher_ranges(model), miss_rates(model)))
            searchers += [
                Searcher(when, points, None, *sight, opens=not goes_on, counts=counts)
                for sight in sights(ranges, misses)
            ]
    return searchers


def _own_or(own: float, usual: Floats) -> Floats:
    return usual if np.isnan(own) else np.full(np.shape(usual), own)


def _go_on(lines: list[Line]) -> Flags:
    """Which lines begin within a metre and a millisecond of another's end. Such a pair is one walk."""
    from scipy.spatial import KDTree

    starts = [(1000 * line.when[0], *line.points[0]) for line in lines]
    ends = [(1000 * line.when[-1], *line.points[-1]) for line in lines if line.when[-1] > line.when[0] + 1e-3]
    return np.asarray(KDTree(np.reshape(ends, (-1, 3))).query(np.reshape(starts, (-1, 3)))[0] < 1)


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
    earlier = [line for sweep in earlier_sweeps(model) for line in sweep.lines]
    for sensor in dict.fromkeys(model.expansion.emissions):
        assert isinstance(sensor, Detections)
        looks = []
        misses = []
        for sweep in log.sweeps:
            reach = sensor.range if np.isnan(sweep.sight.range) else sweep.sight.range
            step, node = swept_nodes(sweep, model.space, reach, len(log))
            code = step * nodes + node
            is_new = ~np.isin(code - nodes, code) | (not model.chain.never_moves)
            if earlier and sweep.lines and _go_on([*earlier, sweep.lines[0]])[-1]:
                is_new &= step > 0  # the result that the model goes on from has that round's
            looks.append(code[is_new])
            misses.append(_own_or(sweep.sight.false_negative, sensor.false_negative[looks[-1] % nodes]))
        code, which = np.unique(np.concatenate(looks), return_inverse=True)
        missed = np.ones(len(code))
        np.multiply.at(missed, which, np.concatenate(misses))
        codes[sensor] = code, missed
    steps = np.unique(np.concatenate([code for code, _ in codes.values()]) // nodes)
    rows: dict[Emissions, Likelihoods] = {}
    for sensor, (code, missed) in codes.items():
        start = np.append(np.searchsorted(code, steps * nodes), len(code))
        rows[sensor] = survey_likelihoods(start, code % nodes, np.zeros(len(steps), bool), missed)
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
