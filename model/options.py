"""Names with options, such as `mdp+window=9` or `file.py:Class+fear=3`."""

import re

from model.errors import InputError


def split_options(name: str) -> tuple[str, dict[str, str]]:
    """Only `+key=` starts an option, so that a file's name or a number may hold a plus."""
    base, *rest = (part.strip() for part in re.split(r"\+\s*(\w+)\s*=", name))
    options = dict(zip(rest[::2], rest[1::2], strict=True))
    if 2 * len(options) < len(rest):
        raise InputError(f"{name}: expected each option once")
    return base, options
