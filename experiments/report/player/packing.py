"""A scene as the data that the page's player reads. `assets/unpack.js` undoes it."""

import base64
import gzip
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from experiments.report.player import style
from experiments.report.player.boards import Board, StreetMap
from experiments.report.player.scene import Heat, Scene, Stop, Trail
from model.support.arrays import Floats

# A probability keeps three significant digits in 16 bits. Code 1 is certainty, and each next code is the
# next smaller such number: 0.999, 0.998, … 0.100, 0.0999, … down to 1e-70, which stands for any less too.
_IMPOSSIBLE = 0
_NO_BELIEF = 2**16 - 1
_SMALLEST = 1e-70
_CERTAIN = 1 - 1e-9
_BIAS = 128  # added to each difference, so that small ones of either sign have no high byte
_NODES_LISTED = 3
_PLACES_LISTED = 5


def pack_scene(scene: Scene, *, hide_truth: bool) -> str:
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
        "curves": [curve._replace(values=curve.values.round(2)) for curve in scene.curves],
        "heats": [_heat(heat, scene.board) for heat in scene.heats],
        **{name: getattr(scene, name) for name in ("marks", "areas", "bars", "layers", "layers_title")},
        **{name: getattr(scene, name) for name in ("phases", "pace", "follow", "layer", "phase", "truth")},
        "hide_truth": hide_truth,
        "theme": {
            "shapes": {name: outline.round(3) for name, outline in style.SHAPES.items()},
            **{
                name: getattr(style, name)
                for name in ("WHITE", "INK", "FAINT", "LINE", "WATER", "OVER_GROUND")
            },
            **{name: getattr(style, name) for name in ("SMALLEST_PIECE", "SMALLEST_TEXT", "LIFT")},
        },
    }
    return _compress(orjson.dumps(_plain(document), option=orjson.OPT_SERIALIZE_NUMPY))


def _board(board: Board) -> dict[str, Any]:
    names = "labels points lines edge_labels walls labels_fit sizing bounds spacing in_metres"
    packed = {name: getattr(board, name) for name in names.split()}
    packed["written"] = list(board.written.items())
    packed["has_north"] = bool(board.walls) or board.space is not None
    if isinstance(board, StreetMap):
        lakes, rivers = board.water
        packed["streets"] = {
            "names": board.streets,
            "owner": board.owner,
            "ground": board.ground,
            "rectangles": board.space.rectangles[board.ground],
            "lakes": lakes,
            "rivers": rivers,
            "metres": board.space.metres,
            "square_metres": board.space.square_metres,
            "density": board.density(np.ones(len(board.labels))).astype(np.float32),
        }
    return packed


def _trail(trail: Trail, scene: Scene) -> dict[str, Any]:
    packed = trail._replace(briefing=None)._asdict()
    if trail.token is not None:
        close_up = scene.board.close_up(trail.points)
        ends = [*(stop.corner for stop in trail.stops[1:]), len(trail.points) - 1]
        stops = [_leg(trail, stop, end, scene) for stop, end in zip(trail.stops, ends, strict=False)]
        packed |= {"rights": trail.rights().round(2), "bounds": close_up, "stops": stops}
        packed |= {"arrows": trail.arrows(scene.bounds()), "close_arrows": trail.arrows(close_up)}
    return packed


def _leg(trail: Trail, stop: Stop, end: int, scene: Scene) -> dict[str, Any]:
    """The part of a route that one row of its briefing tells, with a close-up of it."""
    leg = trail._replace(points=trail.points[stop.corner : end + 1], first=trail.first[stop.corner : end + 1])
    bounds = scene.board.close_up(leg.points)
    frame = max(int(scene.times.searchsorted(stop.time + 1e-9)) - 1, 0)
    return stop._asdict() | {"end": end, "frame": frame, "bounds": bounds, "arrows": leg.arrows(bounds)}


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
        packed["keys"] = [_key(board, each[0], each[-1]) for each in levels]
    else:
        levels = [board.levels(heat.belief[0])]  # the same at every moment
    packed["levels"] = [each.tolist() for each in levels]
    if board.measured is None:
        return packed | _likeliest_nodes(heat.belief)
    from model.maps.summary import extent, likeliest_places

    packed["places"] = [likeliest_places(board.measured, belief, _PLACES_LISTED) for belief in heat.belief]
    packed["extents"] = [extent(board.measured, belief) for belief in heat.belief]
    return packed


def _key(board: Board, bottom: float, top: float) -> list[str]:
    """The words at the two ends of a colour scale."""
    unit, factor = board.unit(top)
    return [f"{100 * bottom * factor:.1g}%", f"{100 * top * factor:.3g}%{unit} or more"]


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
    return {"likeliest": best, "tied": (left == least[:, None]).sum(axis=1) * (least > 0)}


def pack_beliefs(scene: Scene) -> str:
    """(heat, node, moment) codes, each less the one before it, with their low bytes and then their high."""
    codes = np.concatenate([np.zeros(1, np.uint16), *(encode(heat.belief).T.ravel() for heat in scene.heats)])
    return _compress((np.diff(codes) + _BIAS).astype("<u2").view(np.uint8).reshape(-1, 2).T.tobytes())


def encode(probability: Floats) -> NDArray[np.uint16]:
    held = np.fmax(np.fmin(probability, 0.999), _SMALLEST)
    decade = np.floor(-np.log10(held)).astype(np.intp)
    codes = 900 * decade + 1001 - np.rint(held * (10.0 ** np.arange(3, 75))[decade])
    codes[probability >= _CERTAIN] = 1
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
