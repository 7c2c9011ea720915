"""Self-contained pages: a player for a scene, and a figure with tables for anything else."""

from __future__ import annotations

import base64
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

from experiments.report.figures import as_png, upright
from experiments.report.player.packing import pack
from experiments.report.player.scene import Scene
from experiments.report.results import Summary
from experiments.report.tables import ReportTable
from model.maps.clock import NO_DATE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FRAMES = 20_001
MOST_MAP_FRAMES = 721  # each has its likeliest places worked out
MOST_PROBABILITIES = 12_000_000
_SCRIPTS = (
    "unpack.js",
    "camera.js",
    "labels.js",
    "board.js",
    "panels.js",
    "unknowns.js",
    "timeline.js",
    "briefing.js",
    "player.js",
)
# Parameters that tell how a game ended, or that would repeat it.
_SPOILERS = re.compile(
    "outcome|final_score|forfeit.*|caught|time|exact|expansions|seed|game|positions|.*_digest"
)


def player_page(
    title: str, whole: Scene, summary: Summary, parameters: Mapping[Any, Any], *, hide_truth: bool = False
) -> str:
    """With `hide_truth`, the page holds the truth but opens without it."""
    in_a_frame = len(whole.heats) * len(whole.phases) * len(whole.board.labels)
    most = MOST_FRAMES if whole.board.measured is None else MOST_MAP_FRAMES
    scene = whole.thinned(max(2, min(most, MOST_PROBABILITIES // max(in_a_frame, 1))))
    note = scene.thinning_note("page") if len(scene) < len(whole) else ""
    if note:
        warnings.warn(note, stacklevel=2)
    briefings = (
        f'<section data-trail="{index}">{_table(trail.briefing)}</section>'
        for index, trail in enumerate(scene.trails)
        if trail.briefing
    )
    if scene.ledger:
        summary = [ReportTable(scene.ledger.header, scene.ledger.rows(scene.times.tolist()), 0), *summary]
    body = _fill(
        "player.html",
        note=note,
        briefings="\n".join(briefings),
        summary=_summary(summary) if scene.truth else "",
        script="\n".join(map(_asset, _SCRIPTS)),
        **pack(scene, hide_truth=hide_truth),
    )
    spoilers = [key for key in parameters if _SPOILERS.fullmatch(key) or key in scene.secrets]
    kept = {key: value for key, value in parameters.items() if scene.truth or key not in spoilers}
    return _page(title, body, kept, spoilers, "no-truth" * hide_truth)


def figure_page(
    title: str, draw: Callable[[], Figure], summary: Summary, parameters: Mapping[Any, Any]
) -> str:
    """The figure is drawn twice: as it is, and upright for a phone."""
    figure = draw()
    with upright():
        narrow = _image(draw())
    width = round(100 * figure.get_figwidth())
    image = _fill("figure.html", wide=_image(figure), narrow=narrow, width=str(width), title=escape(title))
    return _page(title, image + _summary(summary), parameters)


def _image(figure: Figure) -> str:
    return f"data:image/png;base64,{base64.b64encode(as_png(figure, dpi=180)).decode()}"


def _summary(summary: Summary) -> str:
    return "\n".join(
        f'<p class="remark">{escape(part)}</p>' if isinstance(part, str) else _table(part) for part in summary
    )


def _page(
    title: str, body: str, parameters: Mapping[Any, Any], spoilers: Sequence[str] = (), look: str = ""
) -> str:
    listed = (
        f"<div{' data-spoiler' * (key in spoilers)}>"
        f"<dt>{escape(key)}</dt><dd>{escape(str(value).removeprefix(f'{NO_DATE}T'))}</dd></div>"
        for key, value in parameters.items()
    )
    return _fill(
        "page.html",
        title=escape(title),
        style=_asset("page.css"),
        body=body,
        look=look,
        parameters="\n".join(listed),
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
    header = row("th", table.header)
    kind = "wide" if len(table.header) > 3 else "narrow"
    caption = f"<h2>{escape(table.title)}</h2>" if table.title else ""
    body = f"<table><thead>{header}</thead><tbody>{rows}</tbody></table>"
    return f'<div class="card {kind}">{caption}{body}</div>'


def _fill(template: str, **parts: str) -> str:
    return Template(_asset(template)).substitute(parts)


def _asset(name: str) -> str:
    return (files("experiments.report") / "assets" / name).read_text(encoding="utf-8")
