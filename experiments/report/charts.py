"""Charts that any result may use: a table as bars, and beliefs over time as a heat map."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.report.figures import BLUE, short_names, side_by_side, styled
from experiments.report.tables import ReportTable
from model.support.arrays import Floats
from model.support.numbers import as_number

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

_MOST_ROWS = 250  # about what a figure has pixels for
_MOST_COLUMNS = 700
_MOST_LABELS = 60
_TICKS = (0, 0.01, 0.05, 0.1, 0.25, 0.5, 1)


@styled()
def draw_table(table: ReportTable, best: Sequence[Callable[[Floats], float]] = ()) -> Figure:
    """A panel of bars for each column of numbers. With a `best` for each column, only that bar is blue."""
    first = table.text_columns
    names = short_names(", ".join(row[:first]) for row in table.rows)
    count = len(table.header) - first
    figure, panels = side_by_side(count, 2 + 2.4 * count, 0.9 + 0.3 * len(names), sharey=True)
    for index, axes in enumerate(panels):
        cells = [row[first + index] for row in table.rows]
        values = np.nan_to_num(
            [as_number(cell.replace(",", "").strip("<>%")) or 0 for cell in cells], posinf=0
        )
        colours = np.where(values == best[index](values), BLUE, "#BBBBBB") if best else BLUE
        bars = axes.barh(range(len(names)), values, color=colours, tick_label=names)
        axes.bar_label(bars, cells, padding=3, size=8)
        low = min(values.min(), 0)
        high = max(values.max(), 0)
        room = 0.5 * (high - low or 1)  # for the labels; that of a zero lies to the right
        axes.set_xlim(low - room * (low < 0), high + room * (values.max() >= 0))
        axes.set(title=table.header[first + index], xticks=[], ylim=(len(names) - 0.5, -0.5))
        axes.spines[["bottom", "left"]].set_visible(False)
        axes.tick_params(left=False)
    return figure


def draw_heatmap(axes: Axes, belief: xr.DataArray, *, bar: bool = True) -> AxesImage:
    """Draw a (round, node) array. To mark it, plot round numbers against `node_rows`.

    The colour scale is a square root, so that a thin belief still shows. Where cells outnumber pixels,
    each shows the greatest probability that it covers, so that no sharp peak is lost. NaN is left blank.
    """
    from matplotlib.colors import PowerNorm
    from matplotlib.ticker import MaxNLocator

    values = belief.transpose("node", "round").values
    rounds = belief["round"].values
    nodes = len(values)
    pooled, width = _pool(values, _MOST_COLUMNS, axis=1)
    pooled, height = _pool(pooled, _MOST_ROWS, axis=0)
    left = rounds[0] - 0.5
    top = 1.0 if has_fixed_scale(belief) else float(np.nanquantile(np.fmax.reduce(pooled, axis=0), 0.75))
    image = axes.imshow(
        pooled,
        cmap="Blues",
        norm=PowerNorm(0.5, 0, top),
        aspect="auto",
        interpolation="nearest",
        extent=(left, left + width * pooled.shape[1], height * pooled.shape[0] - 0.5, -0.5),
    )
    axes.set(xlim=(left, rounds[-1] + 0.5), ylim=(nodes - 0.5, -0.5), xlabel="round", ylabel="node")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _label_nodes(axes, belief)
    if bar:
        extend = "max" if np.nanmax(pooled) > top else "neither"
        scale = axes.figure.colorbar(image, ax=axes, label="probability", pad=0.015, aspect=35, extend=extend)
        if top == 1:
            scale.set_ticks(_TICKS, labels=[f"{tick:g}" for tick in _TICKS])
    return image


def draw_estimate(axes: Axes, rounds: Any, estimate: Floats, truth: float | None = None) -> None:
    """A parameter by round, from (rounds, 3): its mean, and the ends of its 95% interval."""
    mean, low, high = estimate.T
    axes.fill_between(rounds, low, high, color=BLUE, alpha=0.25, linewidth=0)
    axes.plot(rounds, mean, color=BLUE, marker="." * (len(mean) == 1))
    if truth is not None:
        axes.axhline(truth, color="black", linestyle="--", linewidth=1)
    axes.margins(x=0)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.locator_params("y", nbins=3)


def has_fixed_scale(belief: xr.DataArray) -> bool:
    """On a large graph nearly every probability is tiny: the scale then ends at a usual round's peak."""
    return belief.sizes["node"] <= _MOST_LABELS


def node_rows(belief: xr.DataArray, labels: Iterable[Hashable]) -> Floats:
    """The height of each of these nodes on the heat map; NaN, which is not drawn, for any other label."""
    row = {label: index for index, label in enumerate(belief["node"].values.tolist())}
    return np.array([row.get(label, np.nan) for label in labels], float)


def _pool(values: Floats, most: int, axis: int) -> tuple[Floats, int]:
    size = -(-values.shape[axis] // most)
    return np.fmax.reduceat(values, np.arange(0, values.shape[axis], size), axis=axis), size


def _label_nodes(axes: Axes, belief: xr.DataArray) -> None:
    labels = belief["node"].values
    inches = axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi
    room = max(2, int(inches * 12)) if len(labels) <= _MOST_LABELS else 12
    rows = range(0, len(labels), -(-len(labels) // room))
    names = short_names(labels[row] for row in rows)
    axes.set_yticks(rows, names, fontsize=6.5 if len(rows) > 25 else 8, parse_math=False)
    axes.tick_params(axis="y", length=2)
