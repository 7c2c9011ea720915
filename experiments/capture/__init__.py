"""Capture the flag."""

from model.exports import lazy_exports

_HOMES = {
    "load_maze": "model.capture.layouts",
    "play": "experiments.capture.series",
    "record": "experiments.capture.series",
    "verify": "experiments.capture.traces",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
