"""What `show` needs to know about a kind of stored file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import xarray as xr

from experiments.replay.scene import Scene
from experiments.report.tables import ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Kind(NamedTuple):
    """A kind has a scene, if it has a time axis, and otherwise tables."""

    variables: str  # those that it must hold, with spaces between
    title: Callable[[xr.Dataset], str]
    figure: Callable[[xr.Dataset], Figure]
    scene: Callable[[xr.Dataset], Scene] | None = None
    tables: Callable[[xr.Dataset], Sequence[ReportTable]] = lambda _: ()


def from_attributes(template: str) -> Callable[[xr.Dataset], str]:
    return lambda dataset: template.format_map(dataset.attrs)
