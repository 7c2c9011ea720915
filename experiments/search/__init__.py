"""Where to send searchers: the best routes for a team, with a bound on how much better any could be."""

from typing import TYPE_CHECKING

from model.support.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.search.files import save_plan
    from experiments.search.planning import plan
    from experiments.search.report import draw_plan

__all__ = ["draw_plan", "plan", "save_plan"]
__getattr__ = lazy_exports(__name__)
