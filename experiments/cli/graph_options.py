"""The option that every command with a graph file shares."""

from typing import Annotated

import typer

GraphFormat = Annotated[
    str | None,
    typer.Option(
        "--graph-format",
        metavar="FORMAT",
        help="How to read the graph file: edges, adjlist (on each row, a node and its neighbours), counted, "
        "matrix, graphml, gml, gexf, json, pajek, mtx, movingai, dimacs or konect.",
        show_default="from the file",
    ),
]
