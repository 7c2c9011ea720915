"""Self-contained pages: a player for a scene, and a figure with tables for anything else."""

from __future__ import annotations

import base64
import re
import warnings
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

from experiments.replay.packing import pack_beliefs, pack_scene
from experiments.replay.scene import Scene
from experiments.report.figures import as_png
from experiments.report.tables import ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FRAMES, MOST_PROBABILITIES = 20_001, 12_000_000
_SCRIPTS = ("unpack.js", "camera.js", "labels.js", "board.js", "panels.js", "timeline.js", "player.js")
# Parameters that tell how a game ended, or that would repeat it.
_SPOILERS = re.compile("outcome|final_score|forfeit.*|caught|time|exact|expansions|seed|game|positions")


def player_page(title: str, whole: Scene, parameters: Mapping[Any, Any]) -> str:
    in_a_frame = len(whole.heats) * len(whole.phases) * len(whole.board.labels)
    scene, note = whole.thinned(max(2, min(MOST_FRAMES, MOST_PROBABILITIES // max(in_a_frame, 1)))), ""
    if len(scene) < len(whole):
        warnings.warn(note := scene.thinning_note("page"), stacklevel=2)
    script = "\n".join(map(_asset, _SCRIPTS))
    body = _fill(
        "player.html", note=note, scene=pack_scene(scene), beliefs=pack_beliefs(scene), script=script
    )
    kept = {key: value for key, value in parameters.items() if scene.truth or not _SPOILERS.fullmatch(key)}
    return _page(title, body, kept)


def report_page(
    title: str, figure: Figure, tables: Sequence[ReportTable], parameters: Mapping[Any, Any]
) -> str:
    source = f"data:image/png;base64,{base64.b64encode(as_png(figure, dpi=200)).decode()}"
    width = round(100 * figure.get_figwidth())
    image = _fill("figure.html", source=source, width=str(width), title=escape(title))
    return _page(title, "\n".join([image, *map(_table, tables)]), parameters)


def _page(title: str, body: str, parameters: Mapping[Any, Any]) -> str:
    listed = (
        f"<div{' data-spoiler' * bool(_SPOILERS.fullmatch(key))}>"
        f"<dt>{escape(key)}</dt><dd>{escape(str(value))}</dd></div>"
        for key, value in parameters.items()
    )
    return _fill(
        "page.html", title=escape(title), style=_asset("page.css"), body=body, parameters="\n".join(listed)
    )


def _table(table: ReportTable) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        kinds = ["text"] * table.text_columns + ["number"] * (len(cells) - table.text_columns)
        marked = (
            f'<{tag} class="{kind}" data-heading="{escape(heading)}">{escape(cell)}</{tag}>'
            for kind, heading, cell in zip(kinds, table.header, cells, strict=True)
        )
        return f"<tr>{''.join(marked)}</tr>"

    rows = "\n".join(row("td", cells) for cells in table.rows)
    header, kind = row("th", table.header), "wide" if len(table.header) > 3 else "narrow"
    return f'<div class="card {kind}"><table><thead>{header}</thead><tbody>{rows}</tbody></table></div>'


def _fill(template: str, **parts: str) -> str:
    return Template(_asset(template)).substitute(parts)


def _asset(name: str) -> str:
    return (files("experiments.replay") / "assets" / name).read_text(encoding="utf-8")
