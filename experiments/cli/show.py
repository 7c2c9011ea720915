"""The `pursuit show` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from experiments.cli.console import new_app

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
    hide_truth: Annotated[
        bool, Option("--hide-truth", help="Open a page with its truth switched off.")
    ] = False,
    span: Annotated[
        str | None,
        Option(
            metavar="FIRST:LAST",
            help="Only these rounds, moves or steps; or times, as in 15:00-15:20.",
            show_default="all",
        ),
    ] = None,
) -> None:
    """Turn a stored file into a page, a figure or a GIF."""
    from experiments import replay
    from model.support.terminal import progress

    with progress(doing="Drawing"):
        replay.show(
            file, out, layer=layer, phase=phase, truth=truth, hide_truth=hide_truth, span=span or (None, None)
        )
    print(f"Wrote {out}")
