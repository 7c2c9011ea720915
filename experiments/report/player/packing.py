"""A scene as the data that the page's player reads. `assets/unpack.js` undoes it."""

import base64
import gzip
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiments.report.player import style
from experiments.report.player.boards import Board, abbreviate
from experiments.report.player.scene import Heat, Scene
from model.arrays import Floats

# A probability keeps three significant digits in 16 bits. Code 1 is certainty, and each next code is the
# next smaller such number: 0.999, 0.998, … 0.100, 0.0999, … down to 1e-70, which stands for any less too.
_IMPOSSIBLE, _NO_BELIEF, _SMALLEST = 0, 2**16 - 1, 1e-70
_CERTAIN = 1 - 1e-9
_BIAS = 128  # added to each difference, so that small ones of either sign have no high byte
_SHADES = 24


def pack_scene(scene: Scene) -> str:
    document = {
        "board": _board(scene.board),
        "clocks": [scene.clock(frame) for frame in range(len(scene))],
        "captions": [scene.caption(moment) for moment in range(len(scene) * len(scene.phases))],
        "events": [event._asdict() | {"frame": frame} for frame, event in scene.told()],
        "legend": scene.legend(),
        "curves": [curve._replace(values=curve.values.round(2)) for curve in scene.curves],
        "heats": [_heat(heat, scene.board) for heat in scene.heats],
        **{name: getattr(scene, name) for name in ("tokens", "marks", "trails", "layers", "layers_title")},
        **{name: getattr(scene, name) for name in ("phases", "pace", "layer", "phase", "truth")},
        "theme": {
            "shapes": {name: outline.round(3) for name, outline in style.SHAPES.items()},
            "glow": style.GLOW,
            "colours": {"white": style.WHITE, "ink": style.INK, "faint": style.FAINT, "line": style.LINE},
            "sizing": style.AROUND_LABEL if scene.board.labels_fit else style.BESIDE_LABEL,
            "smallest_piece": style.SMALLEST_PIECE,
            "smallest_text": style.SMALLEST_TEXT,
            "fan": style.FAN,
        },
    }
    return _compress(json.dumps(_plain(document), separators=(",", ":"), allow_nan=False).encode())


def _board(board: Board) -> dict[str, Any]:
    packed: dict[str, Any] = board._asdict() | {
        "map": None,
        "short": abbreviate(board.labels),
        "named": board.named(),
    }
    packed |= {"labels_fit": board.labels_fit, "bounds": board.bounds(), "spacing": board.spacing()}
    if board.map:
        packed["map"] = {"in_metres": board.map.plane.in_metres, "lines": board.map.lines}
    if board.roads:
        from experiments.report.map_picture import belief_colours

        shades = belief_colours()(np.linspace(0, 1, _SHADES), bytes=True)[:, :3]
        packed["map"] |= {"metres": board.roads.metres, "shades": [f"#{bytes(rgb).hex()}" for rgb in shades]}
    return packed


def _heat(heat: Heat, board: Board) -> dict[str, Any]:
    tops = [board.roads.top(belief) for belief in heat.belief] if board.roads else None
    return {"name": heat.name, "colour": heat.colour, "token": heat.token, "tops": tops}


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
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":  # seven digits of the largest, and no NaN
        largest = np.abs(value[np.isfinite(value)]).max(initial=1)
        value = np.where(np.isfinite(value), value.round(max(2, 6 - int(np.log10(largest)))), np.array(None))
    return value.tolist() if isinstance(value, np.ndarray) else value


def _compress(data: bytes) -> str:
    """As base64, in which no user's text can end the element that holds it."""
    return base64.b64encode(gzip.compress(data, 4, mtime=0)).decode()
