"""A scene as the data that the page's player reads. `assets/unpack.js` undoes it."""

import base64
import gzip
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiments.replay import style
from experiments.replay.scene import Scene
from model.arrays import Floats

# A probability keeps three significant digits in 16 bits. Code 1 is certainty, and each next code is the
# next smaller such number: 0.999, 0.998, … 0.100, 0.0999, … down to 1e-70, which stands for any less too.
_IMPOSSIBLE, _NO_BELIEF, _SMALLEST = 0, 2**16 - 1, 1e-70
_CERTAIN = 1 - 1e-9


def pack_scene(scene: Scene) -> str:
    board = scene.board
    document = {
        "board": board._asdict()
        | {
            "points": board.points.round(5),
            "written": board.written_labels(),
            "labels_fit": board.labels_fit,
            "bounds": board.bounds(),
        },
        "clocks": [scene.clock(frame) for frame in range(len(scene))],
        "captions": [scene.caption(frame) for frame in range(len(scene))],
        "tokens": scene.tokens,
        "marks": scene.marks,
        "legend": scene.legend(),
        "curves": [
            curve._replace(values=np.where(np.isfinite(curve.values), curve.values.round(2), np.array(None)))
            for curve in scene.curves
        ],
        "heats": [{"name": heat.name, "colour": heat.colour, "token": heat.token} for heat in scene.heats],
        **{
            name: getattr(scene, name)
            for name in ("layers", "layers_title", "phases", "pace", "layer", "phase", "truth")
        },
        "theme": {
            "shapes": {name: outline.round(3) for name, outline in style.SHAPES.items()},
            "glow": style.GLOW,
            "colours": {"white": style.WHITE, "ink": style.INK, "faint": style.FAINT, "line": style.LINE},
            "smallest_piece": style.SMALLEST_PIECE,
            "smallest_labelled": style.SMALLEST_LABELLED,
            "label_drop": style.LABEL_DROP,
            "fan": style.FAN,
        },
    }
    return _compress(json.dumps(_plain(document), separators=(",", ":"), allow_nan=False).encode())


def pack_beliefs(scene: Scene) -> str:
    """(heat, frame, phase, node) codes, each less the one before it, which leaves far less to store."""
    codes = np.concatenate([np.zeros(1, np.uint16), *(encode(heat.belief).ravel() for heat in scene.heats)])
    return _compress(np.diff(codes).astype("<u2").tobytes())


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
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _compress(data: bytes) -> str:
    """As base64, in which no user's text can end the element that holds it."""
    return base64.b64encode(gzip.compress(data, 4, mtime=0)).decode()
