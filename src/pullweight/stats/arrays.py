"""Names for the kinds of array that the numerics pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]


def sums_by(groups: Ints, values: Floats) -> Floats:
    """The sum of the values in each group."""
    return np.bincount(groups, values).astype(np.float64, copy=False)


def ratio(top: Floats, bottom: Floats, otherwise: float = 0.0) -> Floats:
    """`top / bottom`, and `otherwise` where the bottom is not positive."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), otherwise)
    np.divide(top, bottom, out=result, where=bottom > 0)
    return result
