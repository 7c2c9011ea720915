"""The `pursuit show` command."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from experiments.cli.console import new_app
from model.errors import InputError

app = new_app("Turn a stored file into a page, a figure or a GIF.")


@app.command()
def show(
    file: Annotated[Path, Argument(metavar="FILE.nc", help="Any file that pursuit stored.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="A page (.html), a figure (.png, .svg, .pdf) or a .gif.")
    ],
    layer: Annotated[
        str | None,
        Option(metavar="NAME", help="Whose beliefs: prey, predator or both; red, blue or both."),
    ] = None,
    phase: Annotated[
        str | None,
        Option(metavar="prior|survey|entry", help="When in a chase's round.", show_default="survey"),
    ] = None,
    truth: Annotated[bool, Option(help="Show what was hidden, or leave it out of the file.")] = True,
    span: Annotated[
        str | None,
        Option(metavar="FIRST:LAST", help="Only these rounds, moves or steps.", show_default="all"),
    ] = None,
) -> None:
    """Turn a stored file into a page, a figure or a GIF."""
    from experiments import replay

    replay.show(file, out, layer=layer, phase=phase, truth=truth, span=_parse_span(span or ":"))
    print(f"Wrote {out}")


def _parse_span(text: str) -> tuple[int | None, int | None]:
    if not (ends := re.fullmatch(r"\s*(-?\d{1,18})?\s*:\s*(-?\d{1,18})?\s*", text)):
        raise InputError(f"--span must be FIRST:LAST, as in 100:200 or 100:, not {text!r}")
    first, last = (None if end is None else int(end) for end in ends.groups())
    return first, last
