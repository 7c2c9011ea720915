"""The files that a run or a game is asked for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from experiments.evacuation.pictures import draw_routes
from experiments.output.figures import save_figure
from experiments.output.storage import check_writable, save_dataset
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Outputs:
    """Made before the work, so that a file that cannot be written costs none."""

    steps: FilePath | None
    route_map: FilePath | None

    def __post_init__(self) -> None:
        if self.steps:
            check_writable(self.steps, ".nc")
        if self.route_map:
            check_writable(self.route_map, ".png", ".svg", ".pdf")

    def save(self, to_dataset: Callable[[], xr.Dataset]) -> None:
        if self.steps or self.route_map:
            dataset = to_dataset()
            if self.steps:
                save_dataset(dataset, self.steps)
            if self.route_map:
                save_figure(draw_routes(dataset), self.route_map)
