"""Any stored file as a figure, a GIF or a page that plays it."""

from typing import TYPE_CHECKING

from model.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.replay.showing import Replay, show

__all__ = ["Replay", "show"]
__getattr__ = lazy_exports(__name__)
