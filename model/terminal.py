"""Whether a person is watching."""

import sys


def is_watched() -> bool:
    """Standard error is a terminal or a notebook's cell, where news of progress is welcome."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
