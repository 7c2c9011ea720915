"""The version of pursuit, and that of its stored files. Every later release must open each earlier one."""

from collections.abc import Collection

VERSION = "0.3.0"
FORMAT_VERSION = 1
NEWEST_FORMAT = 2

# A reader of version 1 knows no open ground, and would show any such row as a sure sighting at a point.
_NEW_IN_2 = ("ground_xy", "survey_clue", "survey_credibility", "survey_shape")


def format_version(variables: Collection[str]) -> int:
    """The oldest version whose readers understand a dataset with these variables."""
    return NEWEST_FORMAT if any(name in variables for name in _NEW_IN_2) else FORMAT_VERSION
