"""Numbers as people type them."""

import re

_GROUPED = re.compile(r"[+-]?[0-9]{1,3}([,.\s])[0-9]{3}(?:\1[0-9]{3})*(?!\1)[.,][0-9]+")  # such as 1,250.5


def as_number(cell: object) -> float | None:
    """12.5, 12,5 or 1,250.5, as a number; None from anything else."""
    text = str(cell).replace("−", "-").removesuffix("°")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None
