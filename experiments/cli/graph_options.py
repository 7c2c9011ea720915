"""The option that every command with a graph file shares."""

from typing import Annotated

import typer

GraphFormat = Annotated[
    str | None,
    typer.Option(
        "--graph-format",
        metavar="edges|adjlist|graphml|gml|json",
        help="How to read the graph file: adjlist means a node and then its neighbours on each row.",
        show_default="from the file",
    ),
]
