"""Capture the flag."""

# These are here, away from NumPy, for the commands' --help.
RULES = ("fixed", "berkeley")
MOVES = 1200
MAX_MOVES = 30_000
