"""What happened: game loops, sweeps, statistics, pictures and the command line."""

import os
import sys


def _is_being_run() -> bool:
    """Whether `python -m` is looking for this package, or for one inside it."""
    if getattr(sys, "argv", [])[:1] != ["-m"]:  # Python puts the module's file here once it has found it
        return False
    typed = sys.orig_argv[-len(sys.argv)]
    module = typed.partition("m")[2] if typed.startswith("-") else typed  # it may be joined on: -mexperiments
    return module.partition(".")[0] == __name__


def _forget_working_folder() -> None:
    """`python -m` imports from there first and `pursuit` never does, so a user's model.py would hide ours.

    A world's `__main__` would be too late, since its package has imported `model` by then.
    """
    try:
        folder = os.getcwd()
    except OSError:  # it is gone, so Python has not added it
        return
    holds_us = folder == os.path.dirname(os.path.dirname(__file__))
    if sys.path[0] == folder and not (sys.flags.safe_path or holds_us):
        del sys.path[0]


if _is_being_run():
    _forget_working_folder()
