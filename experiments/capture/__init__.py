"""Capture the flag."""

from model.exports import lazy_exports

_HOMES = {
    "export": "experiments.capture.exporting",
    "CaptureEnv": "experiments.capture.environment",
    "compare_trackers": "experiments.capture.tracker_study",
    "tournament": "experiments.capture.round_robin",
    "train": "experiments.capture.training",
    "values": "experiments.capture.window_study",
    "load_maze": "model.capture.layouts",
    "play": "experiments.capture.series",
    "record": "experiments.capture.series",
    "verify": "experiments.capture.traces",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
