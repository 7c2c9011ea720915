"""Capture the flag."""

from typing import TYPE_CHECKING

from model.support.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.capture.environment import CaptureEnv
    from experiments.capture.exporting import export
    from experiments.capture.round_robin import tournament
    from experiments.capture.series import play, record
    from experiments.capture.traces import verify
    from experiments.capture.tracker_study import compare_trackers
    from experiments.capture.training import train
    from experiments.capture.window_study import values
    from model.capture.layouts import load_maze

__all__ = [
    "CaptureEnv",
    "compare_trackers",
    "export",
    "load_maze",
    "play",
    "record",
    "tournament",
    "train",
    "values",
    "verify",
]
__getattr__ = lazy_exports(__name__)
