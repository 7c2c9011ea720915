"""What a log's survey covers, be it a node's range, a circle or a shape; and its likelihood."""

from __future__ import annotations

from typing import Any

import numpy as np

from model.core.likelihoods import Likelihoods
from model.core.sensors import Detections, Emissions, survey_likelihoods
from model.core.space import MAX_COVERED
from model.maps.log import Log, Surveys
from model.maps.looks import SEARCHER_RANGE
from model.maps.space import Cover, MapSpace
from model.support.arrays import Flags, Floats, Integers, owners, select_rows, starts

_OFF_ROAD = 30.0  # metres by which a sighting may miss every road before the user is told


def area_likelihoods(
    log: Log, sensor: Emissions, which: Integers, covered: float | None = None
) -> Likelihoods:
    """A row over the nodes for each of these surveys, whose own ranges and rates win over the sensor's.

    A search that took several rounds is one look, and its row is for any one of them. For a sighting with a
    credibility, it is that of a plain yes with no false alarms. `covered` replaces each node's covered share.
    """
    surveys = log.surveys.take(which)
    if surveys.is_plain.all():
        return sensor.likelihoods(surveys.node, surveys.report)
    if not isinstance(sensor, Detections):
        return _from_table(log, surveys, sensor)
    start, (node, share) = areas(log, surveys, sensor)
    share = share if covered is None else np.full_like(share, covered)
    survey = owners(start)
    witnessed = ~np.isnan(surveys.credibility) & (surveys.report == 1)
    misses = _or_else(surveys.false_negative[survey], sensor.false_negative[node])
    alarms = _or_else(surveys.false_positive, sensor.false_positive) * ~witnessed
    whole = survey_likelihoods(start, node, surveys.report, misses, alarms)
    values = share * whole.values + (1 - share) * whole.default[survey]
    power = 1 / (surveys.last_step - surveys.step + 1)
    return whole._replace(values=values ** power[survey], default=whole.default**power)


def _from_table(log: Log, surveys: Surveys, sensor: Emissions) -> Likelihoods:
    """Any other sensor takes a place for the node there."""
    placed = np.broadcast_to(np.nan, surveys.xy.shape)
    plain = surveys._replace(xy=placed).is_plain & ~surveys.has_shape
    if not plain.all():
        problem = "`sensor=` says all about a survey; leave out ranges, error rates, areas, spans and clues"
        raise log.error(surveys.row[plain.argmin()], problem)
    return sensor.likelihoods(surveys.node, surveys.report)


def radii(surveys: Surveys, sensor: Emissions) -> Floats:
    """The range of each survey that covers a circle, as the crow flies. Any other gets NaN."""
    # On a map without lengths the model's range counts edges, even from a place.
    usual = sensor.range if isinstance(sensor, Detections) and _space(sensor).metres is not None else 0
    radius = _or_else(surveys.range, usual)
    at_point = ~np.isnan(surveys.xy[:, 0]) & ~surveys.has_shape
    return np.where(at_point & (radius > 0), radius, np.nan)


def _or_else(own: Floats, default: Floats | float) -> Floats:
    return np.where(np.isnan(own), default, own)


def areas(log: Log, surveys: Surveys, sensor: Detections) -> tuple[Integers, Cover]:
    """What each survey covers, as a ragged array."""
    space = _space(sensor)
    radius = radii(surveys, sensor)
    by_air = ~np.isnan(radius) | surveys.has_shape
    reach = _or_else(surveys.range, sensor.range)
    fractional = ~by_air & (reach % 1 > 0)
    if space.metres is None and fractional.any():
        problem = "the map has no lengths, so expected a whole number of edges under range"
        raise log.error(surveys.row[fractional.argmax()], problem)
    order = []
    sizes = []
    covers = []
    for each in np.unique(reach[~by_air]):
        order.append(np.flatnonzero(~by_air & (reach == each)))
        start, node = space.within(surveys.node[order[-1]], each)
        sizes.append(np.diff(start))
        covers.append(Cover(node, np.ones(len(node))))
    covered = 0
    for survey in np.flatnonzero(by_air):
        covers.append(_by_air(surveys.take(survey), radius[survey], sensor))
        order.append(np.array([survey]))
        sizes.append(np.array([len(covers[-1].cell)]))
        covered += len(covers[-1].cell)
        if covered > MAX_COVERED:
            problem = f"the surveys so far cover more than {MAX_COVERED:,} nodes; lower their range"
            raise log.error(surveys.row[survey], problem)
    start, entry = select_rows(starts(np.concatenate(sizes)), np.argsort(np.concatenate(order)))
    return start, Cover(*(np.concatenate(column)[entry] for column in zip(*covers, strict=True)))


def _by_air(survey: Any, radius: float, sensor: Detections) -> Cover:
    """What one survey's circle or shape covers."""
    space = _space(sensor)
    if survey.shape is None:
        point = space.plane.flat(survey.xy[None])[0]
        cover = _circle(space, point, radius)
        gap = np.hypot(*(space.plane.nodes[survey.node] - point)) - radius
    else:
        cover = space.inside(_flat_area(survey, sensor))
        gap = np.inf
    # A small circle may fall between two nodes of a road. A sighting is of the nearest in any case.
    if not len(cover.cell) and (survey.report or gap <= space.plane.longest_road / 2):
        return Cover(np.array([survey.node]), np.ones(1))
    return cover


def _circle(space: MapSpace, point: Floats, radius: float) -> Cover:
    """A piece of road on the rim counts in part, or a centimetre could add a whole one."""
    cover = space.around(point, radius)
    if space.cell_length is None:
        return cover
    assert space.metres is not None
    roads = space.plane.around(point[None], radius + space.cell_length / 2)
    gap = np.hypot(*(space.plane.nodes[roads] - point).T)
    piece = space.metres[roads].clip(1e-9, space.cell_length)
    share = (np.minimum(radius - gap, piece / 2) + np.minimum(radius + gap, piece / 2)) / piece
    ground = space.square_metres[cover.cell] > 0
    return Cover(
        np.append(roads[share > 0], cover.cell[ground]), np.append(share[share > 0], cover.share[ground])
    )


def searched_spots(
    surveys: Surveys, sensor: Detections, start: Integers, spot: Floats
) -> tuple[Flags, Flags]:
    """Which of each survey's `spot`s, a ragged array of points or NaN, its area holds; and which it does not.

    Only searches that found nothing count. A sighting must stay possible in an area that holds no spot.
    """
    import shapely

    radius = radii(surveys, sensor)
    searches = (~np.isnan(radius) | surveys.has_shape) & (surveys.report == 0)
    inside = np.zeros(len(spot), bool)
    for index in np.flatnonzero(searches):
        survey = surveys.take(index)
        own = slice(start[index], start[index + 1])
        if survey.shape is None:
            inside[own] = (
                np.hypot(*(spot[own] - _space(sensor).plane.flat(survey.xy[None])).T) <= radius[index]
            )
        else:
            inside[own] = shapely.intersects_xy(_flat_area(survey, sensor), spot[own])
    return inside, searches[owners(start)] & ~np.isnan(spot[:, 0]) & ~inside


def _flat_area(survey: Any, sensor: Detections) -> Any:
    """A polygon is widened only by its row's own range. A line is always widened."""
    import shapely

    shape = shapely.transform(survey.shape, _space(sensor).plane.flat)
    usual = 0 if shapely.get_dimensions(shape) == 2 else sensor.range or SEARCHER_RANGE
    width = usual if np.isnan(survey.range) else survey.range
    return shape.buffer(width) if width else shape


def oddities(log: Log, sensor: Detections, which: Integers) -> list[tuple[int, str]]:
    """What is odd about these sightings, which are at places: each one's row, and the words for it."""
    surveys = log.surveys.take(which)
    space = _space(sensor)
    found = []
    misses = _or_else(surveys.false_negative, sensor.false_negative[surveys.node])
    lowers = 1 - misses < _or_else(surveys.false_positive, sensor.false_positive)
    for row in surveys.row[lowers & np.isnan(surveys.credibility) & ~surveys.is_visit]:
        words = "with these error rates a sighting is likelier where the target is not, so it counts against"
        found.append((row, f"{words} its own place; for a witness who may be wrong, give a credibility"))
    if space.raster is None and space.cell_length is not None:
        gaps = np.hypot(*(space.plane.flat(surveys.xy) - space.plane.nodes[surveys.node]).T)
        far = gaps > np.nan_to_num(radii(surveys, sensor)) + space.plane.longest_road / 2 + _OFF_ROAD
        far &= ~surveys.has_shape
        for row, gap in zip(surveys.row[far], gaps[far], strict=True):
            words = f"the sighting is {gap:,.0f} m from the nearest road, and this target keeps to the roads"
            found.append((row, f"{words}, so it was put on that road; the motion person may leave them"))
    return found


def _space(sensor: Emissions) -> MapSpace:
    assert isinstance(sensor.space, MapSpace)
    return sensor.space
