"""Keys and values that a decoder attends to, in int8.

Every step reads them all, and in float32 that reading is a third of the step.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.int8.session import Arrays

# Padding to whole vector registers adds only zeros to each partial sum, so neighbours do not change a row by a bit.
REGISTER_FLOATS = 16


class Memory:
    """For each of `layers`, the levels and peaks of its keys and values, laid out as the products need them."""

    def __init__(self, layers: Iterable[str], rows: int, heads: int, places: int, width: int) -> None:
        layouts = {
            "keys": ((width, places), np.uint8),
            "key_peaks": ((1, places), np.float32),
            "values": ((places, width), np.uint8),
            "value_peaks": ((1, places), np.float32),
        }
        self.arrays: Arrays = {
            f"{layer}_{part}": np.zeros((rows, heads, *shape), dtype)
            for layer in layers
            for part, (shape, dtype) in layouts.items()
        }

    def by_place(self) -> Arrays:
        """Views, each [rows, heads, places, _], as the graphs put them out."""
        return {name: one if name.endswith("_values") else one.swapaxes(2, 3) for name, one in self.arrays.items()}

    def keep(self, origins: NDArray[np.int64]) -> None:
        self.arrays = with_rows(self.arrays, origins)

    def grow(self, places: int) -> None:
        for name, old in self.arrays.items():
            rows, heads, down, across = old.shape
            shape = (down + places, across) if name.endswith("_values") else (down, across + places)
            self.arrays[name] = np.zeros((rows, heads, *shape), old.dtype)
            self.arrays[name][..., :down, :across] = old


def as_mask(is_seen: NDArray[np.bool_]) -> NDArray[np.float32]:
    """What to add to the scores."""
    return np.where(is_seen, np.float32(0), np.float32(-1e30))


def with_rows(arrays: Arrays, origins: NDArray[np.int64]) -> Arrays:
    """Each `array[origins]` in place, copying only the rows that move."""
    (moved,) = (origins != np.arange(len(origins))).nonzero()
    for array in arrays.values() if len(moved) else ():
        array[moved] = array[origins[moved]]
    return {name: array[: len(origins)] for name, array in arrays.items()}
