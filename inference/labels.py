"""The user's node labels as a coordinate that xarray can index and netCDF can store."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray


def node_coordinate(labels: Sequence[Hashable]) -> NDArray[Any]:
    """Whole numbers stay numbers. Anything else stays as it is, one object a node, tuples included."""
    kinds = set(map(type, labels))
    if all(issubclass(kind, Integral) and kind is not bool for kind in kinds):
        numbers = np.array(labels)
        if numbers.dtype.kind == "i":
            return numbers
    return np.fromiter(labels, object, len(labels))
