"""Where a target can be: a map's nodes, its roads cut into cells, and the ground between them."""

from typing import TYPE_CHECKING

from model.exports import lazy_exports

if TYPE_CHECKING:
    from model.space.cells import Cover, Space
    from model.space.ground import GroundSpace
    from model.space.roads import RoadSpace
    from model.space.stored import stored_space

__all__ = ["Cover", "GroundSpace", "RoadSpace", "Space", "stored_space"]
__getattr__ = lazy_exports(__name__)
