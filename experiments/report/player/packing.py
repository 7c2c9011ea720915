"""A scene as the data that the page's player reads. `assets/unpack.js` undoes it.

Every number that the page displays goes in as text, so the player formats none.
"""

import base64
import gzip
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from experiments.report.player import style
from experiments.report.player.boards import Board, StreetMap, scale_bars
from experiments.report.player.scene import PLACES_LISTED, Curve, Heat, Scene, Stop, Trail, Unknown
from model.support.arrays import Floats
from model.support.display import NEGLIGIBLE, number, percent

# A probability keeps three significant digits in 16 bits. Code 1 is certainty, and each next code is the
# next smaller such number: 0.999, 0.998, … 0.100, 0.0999, … The last three stand for what they are named.
_ROUNDED = ((1000 - np.arange(900)) / 10.0 ** np.arange(3, 15)[:, None]).ravel()
_VALUES = np.array([0, *_ROUNDED, NEGLIGIBLE, NEGLIGIBLE / 2, 0.9999, np.nan])
_IMPOSSIBLE, _CERTAIN = 0, 1
_NEARLY_IMPOSSIBLE, _NEARLY_CERTAIN, _NO_BELIEF = range(len(_VALUES))[-3:]
_BIAS = 128  # added to each difference, so that small ones of either sign have no high byte
_NODES_LISTED = 3


def pack(scene: Scene, *, hide_truth: bool) -> dict[str, str]:
    """The `scene` as JSON, and its `beliefs` as codes."""
    beliefs = [encode(heat.belief).T.ravel() for heat in scene.heats]
    unknowns = [_unknown(unknown) for unknown in scene.unknowns]
    used = np.zeros(len(_VALUES), bool)
    for codes in [*beliefs, *(unknown["belief"] for unknown in unknowns)]:
        used[codes] = True
    standing = zip(scene.tokens, scene.standing(), strict=True)
    document = {
        "board": _board(scene.board),
        "home": scene.bounds(),
        "clocks": [scene.clock(frame) for frame in range(len(scene))],
        "captions": [scene.caption(moment) for moment in range(len(scene) * len(scene.phases))],
        "events": [event._asdict() | {"frame": frame} for frame, event in scene.told()],
        "legend": scene.legend(),
        "tokens": [token._replace(points=places) for token, places in standing],
        "trails": [_trail(trail, scene) for trail in scene.trails],
        "curves": list(map(_curve, scene.curves)),
        "unknowns": unknowns,
        "chances": [
            (code, _VALUES[code].item(), percent(_VALUES[code])) for code in np.flatnonzero(used).tolist()
        ],
        "heats": [_heat(heat, scene.board) for heat in scene.heats],
        **{
            name: getattr(scene, name)
            for name in ("marks", "areas", "layers", "layers_title", "opens_at_end")
        },
        **{name: getattr(scene, name) for name in ("phases", "pace", "follow", "layer", "phase", "truth")},
        "hide_truth": hide_truth,
        "theme": {
            "shapes": {name: outline.round(3) for name, outline in style.SHAPES.items()},
            **{
                name: getattr(style, name)
                for name in ("WHITE", "INK", "FAINT", "LINE", "WATER", "OVER_GROUND")
            },
            **{
                name: getattr(style, name)
                for name in (
                    "SMALLEST_PIECE",
                    "SMALLEST_TEXT",
                    "LIFT",
                    "OVER_BAND",
                    "SHORE",
                    "HALO",
                    "ESTIMATE",
                )
            },
            "scale_bars": scale_bars(),
        },
    }
    text = orjson.dumps(_plain(document), option=orjson.OPT_SERIALIZE_NUMPY)
    return {"scene": _compress(text), "beliefs": _compress(_differences(beliefs))}


def _written(values: Any, write: Callable[[float], str]) -> dict[str, Any]:
    """Each distinct text once, and which of them each value has."""
    distinct, which = np.unique(values, return_inverse=True)
    texts, same = np.unique(list(map(write, distinct.tolist())), return_inverse=True)
    return {"texts": texts, "which": same[which].reshape(np.shape(values))}


def _curve(curve: Curve) -> dict[str, Any]:
    if curve.unit == "%":
        readings = _written(curve.values / 100, partial(percent, decimals=2))
    else:
        readings = _written(curve.values, lambda value: number(value) + curve.unit * (not np.isnan(value)))
    return curve._asdict() | {"readings": readings}


def _unknown(unknown: Unknown) -> dict[str, Any]:
    packed = unknown._asdict() | {"belief": encode(unknown.belief).astype(np.int32)}
    if unknown.estimate is None:
        return packed
    ends = list(unknown.limits)
    truth = [] if unknown.true_value is None else [unknown.true_value]
    # The chart's scale with the truth off, and with it on.
    scales = [ends, [min(ends + truth), max(ends + truth)]]
    digits = int(np.clip(2 + np.ceil(np.log10(max(map(abs, ends)) / (np.ptp(ends) or np.inf) + 0.1)), 3, 12))
    write = partial(number, digits=digits)
    return packed | {
        "estimate": unknown.estimate.astype(np.float32),
        "readings": _written(unknown.estimate, write),
        "scales": [{"ends": each, "texts": list(map(write, each))} for each in scales],
    }


def _board(board: Board) -> dict[str, Any]:
    names = "labels points lines edge_labels walls labels_fit sizing bounds spacing in_metres"
    packed = {name: getattr(board, name) for name in names.split()}
    packed["written"] = list(board.written.items())
    packed["has_north"] = bool(board.walls) or board.space is not None
    if isinstance(board, StreetMap):
        packed["streets"] = {
            "names": board.streets,
            "owner": board.owner,
            "ground": board.ground,
            "rectangles": board.space.rectangles[board.ground],
            "lakes": board.lakes,
            "outlines": board.outlines,
            "is_road": board.space.square_metres == 0,
            "sizes": _written((board.space.square_metres + np.asarray(board.space.metres)).round(1), number),
            "density": board.density(np.ones(len(board.labels))).astype(np.float32),
        }
    return packed


def _trail(trail: Trail, scene: Scene) -> dict[str, Any]:
    packed = trail._replace(briefing=None)._asdict()
    if trail.token is not None:
        close_up = scene.board.close_up(trail.points)
        ends = [*(stop.corner for stop in trail.stops[1:]), len(trail.points) - 1]
        rows = zip(trail.stops, ends, trail.briefing.rows if trail.briefing else (), strict=False)
        stops = [_leg(trail, stop, end, " ".join(row), scene) for stop, end, row in rows]
        packed |= {"rights": trail.rights().round(2), "bounds": close_up, "stops": stops}
        packed |= {"arrows": trail.arrows(scene.bounds()), "close_arrows": trail.arrows(close_up)}
    return packed


def _leg(trail: Trail, stop: Stop, end: int, told: str, scene: Scene) -> dict[str, Any]:
    """The part of a route that one row of its briefing tells, with a close-up of it."""
    leg = trail._replace(points=trail.points[stop.corner : end + 1], first=trail.first[stop.corner : end + 1])
    bounds = scene.board.close_up(leg.points)
    frame = max(int(scene.times.searchsorted(stop.time + 1e-9)) - 1, 0)
    packed = {"end": end, "frame": frame, "bounds": bounds, "arrows": leg.arrows(bounds)}
    along = np.append(0, np.cumsum(np.hypot(*np.diff(leg.points, axis=0).T)))
    middle = np.array([np.interp(along[-1] / 2, along, axis) for axis in leg.points.T])
    street = scene.board.street_at(middle, told) if isinstance(scene.board, StreetMap) else ""
    begun = int(scene.times.searchsorted(stop.time - 1e-9))
    return (
        stop._asdict()
        | packed
        | {"begun": begun, "middle": middle, "street": street, "metres": along[-1].item()}
    )


def _heat(heat: Heat, board: Board) -> dict[str, Any]:
    """Its colour scale and its likeliest places at each moment, so that the page works out neither."""
    packed: dict[str, Any] = {
        "name": heat.name,
        "colour": heat.colour,
        "token": heat.token,
        "shades": board.shades(heat.colour),
    }
    if isinstance(board, StreetMap):
        levels = [board.levels(belief) for belief in heat.belief]
        unit, factor = board.unit(max(each[-1] for each in levels))
        packed["keys"] = [
            [percent(factor * each[0]), f"{percent(factor * each[-1])}{unit} or more"] for each in levels
        ]
    else:
        levels = [board.levels(heat.belief[0])]  # the same at every moment
    packed["levels"] = [each.tolist() for each in levels]
    if board.measured is None:
        return packed | _likeliest_nodes(heat.belief)
    from model.maps.summary import RADIUS, extent, likeliest_places

    places = (likeliest_places(board.measured, belief, PLACES_LISTED) for belief in heat.belief)
    packed["places"] = [
        [place._asdict() | {"text": percent(place.probability)} for place in each] for each in places
    ]
    packed["places_reach"] = f"each with all that is within {number(RADIUS)} m"
    packed["extents"] = [extent(board.measured, belief) for belief in heat.belief]
    return packed


def _likeliest_nodes(beliefs: Floats) -> dict[str, Any]:
    """For each moment its likeliest nodes, or −1, and how many more are as likely as the last of them."""
    left = np.nan_to_num(beliefs).round(12)  # as the command does, so that rounding errors break no tie
    moments = np.arange(len(left))
    best = np.empty((len(left), _NODES_LISTED), np.int64)
    for rank in range(_NODES_LISTED):
        node = left.argmax(axis=1)
        least = left[moments, node]
        best[:, rank] = np.where(least > 0, node, -1)
        left[moments, node] = 0
    tied = (left == least[:, None]).sum(axis=1) * (least > 0)
    return {"likeliest": best, "tied": _written(tied, lambda count: number(count) if count else "")}


def _differences(beliefs: list[NDArray[np.uint16]]) -> bytes:
    """(heat, node, moment) codes, each less the one before it, with their low bytes and then their high."""
    codes = np.concatenate([np.zeros(1, np.uint16), *beliefs])
    return (np.diff(codes) + _BIAS).astype("<u2").view(np.uint8).reshape(-1, 2).T.tobytes()


def encode(probability: Floats) -> NDArray[np.uint16]:
    held = np.fmax(np.fmin(probability, 0.999), NEGLIGIBLE, dtype=float)
    decade = np.floor(-np.log10(held)).astype(np.intp)
    codes = 900 * decade + 1001 - np.rint(held * (10.0 ** np.arange(3, 16))[decade])
    codes[probability >= 0.9995] = _NEARLY_CERTAIN
    codes[probability >= 1 - NEGLIGIBLE] = _CERTAIN
    codes[probability < NEGLIGIBLE] = _NEARLY_IMPOSSIBLE
    codes[probability <= 0] = _IMPOSSIBLE
    codes[np.isnan(probability)] = _NO_BELIEF
    return codes.astype(np.uint16)


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict() | ({"ink": value.ink} if isinstance(value, style.Style) else {})
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype == np.float64:  # about five digits of the largest; NaN becomes null
        largest = np.abs(value[np.isfinite(value)]).max(initial=1)
        value = value.round(max(1, 4 - int(np.log10(largest))))
    return np.ascontiguousarray(value) if value.dtype.kind in "fib" else value.tolist()


def _compress(data: bytes) -> str:
    """As base64, in which no user's text can end the element that holds it."""
    return base64.b64encode(gzip.compress(data, 4, mtime=0)).decode()
