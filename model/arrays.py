"""Names for the kinds of array that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[Any]
# Unsigned, so that compiled code skips the check for negative indices.
Indices = NDArray[np.uint32]
