"""The Q-learner's weights, as a JSON file."""

import json
import math
from pathlib import Path

import numpy as np

from agents.capture.classic.learner import FEATURES
from model.arrays import Floats
from model.errors import InputError
from model.io.text import FilePath, read_text

LEARNT = Path(__file__).with_name("weights.json")
VERSION = 1


def read_weights(path: FilePath) -> Floats:
    """What `train` writes, or a bare object from feature to weight. A feature that is left out has 0."""
    try:
        document = json.loads(read_text(path, max_megabytes=16), parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError.at(path, error.lineno, f"expected JSON: {error.msg}", column=error.colno) from None
    except RecursionError:
        document = None
    named = document.get("weights", document) if isinstance(document, dict) else None
    if not isinstance(named, dict):
        raise InputError(
            f"{path}: expected an object from feature to weight, as `pursuit capture train` writes"
        )
    if (version := document.get("format_version", VERSION)) != VERSION:
        raise InputError(
            f"{path}: expected format_version {VERSION}, not {version!r}; a later one needs an upgrade"
        )
    for name, weight in named.items():
        if name not in FEATURES:
            raise InputError(f"{path}: no feature is called {name!r}; expected {', '.join(FEATURES)}")
        if not (isinstance(weight, float) and math.isfinite(weight)):
            raise InputError(f"{path}: expected a number for {name}, not {weight!r}")
    return np.array([named.get(name, 0.0) for name in FEATURES])
