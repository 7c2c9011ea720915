"""What a log's surveys and tracks say about the target's node, as likelihoods."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Integers, owners, select_rows
from model.io.logs import Log, Surveys
from model.motion.chain import Chain
from model.sensors import Detections, Emissions, Likelihoods, as_vectors, concatenate, detections, on_states
from model.space.distances import MAX_COVERED, within
from model.space.ragged import starts


class Readings(NamedTuple):
    """The evidence of some steps: a likelihood for each survey, and then one for each track in each step."""

    step: Integers  # (readings,)
    likelihoods: Likelihoods
    surveys: Surveys


def readings(log: Log, sensor: Emissions, first: int, stop: int) -> Readings:
    """Those of steps `first` up to `stop`. A row's own range and error rates win over the sensor's."""
    chosen = slice(*np.searchsorted(log.surveys.step, [first, stop]))
    surveys = Surveys(*(column[chosen] for column in log.surveys))
    plain = np.isnan(surveys.xy[:, 0])
    for own in (surveys.range, surveys.false_negative, surveys.false_positive):
        plain &= np.isnan(own)
        if not isinstance(sensor, Detections) and not np.isnan(own).all():
            problem = "`sensor=` says all about a survey; leave out the range and the error rates"
            raise log.error(surveys.row[np.isnan(own).argmin()], problem)
    if not isinstance(sensor, Detections) or (plain.all() and not log.sweeps):
        return Readings(surveys.step, sensor.likelihoods(surveys.node, surveys.report), surveys)
    start, node = _covered(log, surveys, sensor)
    misses = _or_else(surveys.false_negative[owners(start)], sensor.false_negative[node])
    alarms = _or_else(surveys.false_positive, sensor.false_positive)
    steps, parts = [surveys.step], [detections(start, node, surveys.report, misses, alarms)]
    for sweep in log.sweeps:
        chosen = slice(*np.searchsorted(sweep.step, [first, stop]))
        each, sizes = np.unique(sweep.step[chosen], return_counts=True)
        misses = sensor.false_negative[sweep.node[chosen]] ** sweep.share[chosen]
        steps.append(each)
        parts.append(detections(starts(sizes), sweep.node[chosen], np.zeros_like(each), misses))
    return Readings(np.concatenate(steps), concatenate(parts), surveys)


def state_readings(log: Log, sensors: Sequence[Emissions], chain: Chain, first: int, stop: int) -> Readings:
    """`readings` over the chain's hidden states, given the sensor of each of its parts, or one for all."""
    distinct = {id(sensor): sensor for sensor in sensors}
    by_sensor = {key: readings(log, sensor, first, stop) for key, sensor in distinct.items()}
    found = by_sensor[id(sensors[0])]
    return found._replace(likelihoods=by_part([by_sensor[id(each)].likelihoods for each in sensors], chain))


def miss_rates(sensors: Sequence[Sensor], chain: Chain) -> Floats:
    """For each hidden state, given the sensor of each of the chain's parts, or one for all."""
    by_node = np.array([sensor.false_negative for sensor in sensors])  # type: ignore[attr-defined]
    return by_node[chain.part % len(sensors), chain.node]


def by_part(likelihoods: Sequence[Likelihoods], chain: Chain) -> Likelihoods:
    """The same rows over the nodes for each of the chain's parts, or for all, as rows over its states."""
    if all(each is likelihoods[0] for each in likelihoods):
        return on_states(likelihoods[0], chain)
    elsewhere = likelihoods[0].elsewhere
    parts = []
    for part, own in enumerate(likelihoods):
        states = np.flatnonzero(chain.part == part)
        if not np.array_equal(own.elsewhere, elsewhere):  # a row has one such value, so list every node
            nodes = np.arange(len(chain.graph))
            start = np.arange(len(elsewhere) + 1) * len(nodes)
            own = Likelihoods(
                start, np.tile(nodes, len(elsewhere)), as_vectors(own, len(nodes)).ravel(), elsewhere
            )
        own = on_states(own, Chain(chain.graph, chain.name, chain.moves, chain.node[states]))
        parts.append(own._replace(state=own.state + np.uint32(states[0])))
    joined = concatenate(parts)
    start, entry = select_rows(
        joined.start, np.arange(len(joined.elsewhere)).reshape(len(parts), -1).T.ravel()
    )
    return Likelihoods(start[:: len(parts)].copy(), joined.state[entry], joined.there[entry], elsewhere)


def radii(surveys: Surveys, sensor: Emissions) -> Floats:
    """The range of each survey that covers a circle, as the crow flies. Those along roads get NaN."""
    # On a map without lengths the model's range counts edges, even from a place.
    in_metres = isinstance(sensor, Detections) and sensor.space.graph.roads.length is not None
    radius = _or_else(surveys.range, sensor.range if in_metres else 0)  # type: ignore[attr-defined]
    return np.where(~np.isnan(surveys.xy[:, 0]) & (radius > 0), radius, np.nan)


def _or_else(own: Floats, default: Floats | float) -> Floats:
    return np.where(np.isnan(own), default, own)


def _covered(log: Log, surveys: Surveys, sensor: Detections) -> tuple[Integers, Integers]:
    """The nodes in range of each survey, as a ragged array."""
    graph, by_air = sensor.space.graph, ~np.isnan(radii(surveys, sensor))
    reach, measured = _or_else(surveys.range, sensor.range), graph.roads.length is not None
    for row in surveys.row[~by_air & (reach % 1 > 0) & (not measured)][:1]:
        raise log.error(row, "the map has no lengths, so expected a whole number of edges under range")
    groups = [np.flatnonzero(~by_air & (reach == each)) for each in np.unique(reach[~by_air])]
    covers = [within(graph, surveys.node[group], reach[group[0]]) for group in groups]
    sizes, nodes = [np.diff(start) for start, _ in covers], [node for _, node in covers]
    if by_air.any() and (ground := log.plane):
        covered = 0
        groups.append(np.flatnonzero(by_air))
        for survey, point in zip(groups[-1], ground.flat(surveys.xy[by_air]), strict=True):
            node = ground.around(point[None], reach[survey])
            # A small circle may fall between two nodes of a road. A sighting is of the nearest in any case.
            gap = np.hypot(*(ground.nodes[surveys.node[survey]] - point)) - reach[survey]
            if not len(node) and (surveys.report[survey] or gap <= ground.longest_road / 2):
                node = surveys.node[[survey]]
            sizes.append(np.array([len(node)]))
            nodes.append(node)
            if (covered := covered + len(node)) > MAX_COVERED:
                problem = f"the surveys so far cover more than {MAX_COVERED:,} nodes; lower their range"
                raise log.error(surveys.row[survey], problem)
    if not groups:
        return np.zeros(1, np.int64), surveys.node
    start, entry = select_rows(starts(np.concatenate(sizes)), np.argsort(np.concatenate(groups)))
    return start, np.concatenate(nodes)[entry]
