"""The keys and values of the tokens that a batch of beam searches has written.

A row's beams mostly share their past, so each token is stored once, and a mask shows each beam its
ancestors. Nothing is reordered between steps, and a token that no beam descends from gives up its place.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.int8.session import Arrays

# Padding to whole vector registers adds only zeros to each partial sum, so neighbours do not change a row by a bit.
REGISTER_FLOATS = 16


def as_mask(is_seen: NDArray[np.bool_]) -> NDArray[np.float32]:
    """What to add to the scores."""
    return np.where(is_seen, np.float32(0), np.float32(-1e30))


class History:
    def __init__(self, layers: int, rows: int, heads: int, width: int) -> None:
        places = REGISTER_FLOATS - 1  # the step's own token makes up the number
        names = [f"{kind}{layer}" for layer in range(layers) for kind in ("keys", "values")]
        self._states = {name: np.zeros((rows, heads, places, width), np.float32) for name in names}
        self._is_ancestor = np.zeros((rows, 1, places), bool)  # [rows, beams, places]

    def inputs(self) -> Arrays:
        return self._states | {"history_mask": as_mask(self._is_ancestor[:, None])}

    def advance(self, new: Arrays, origins: NDArray[np.int64], parents: NDArray[np.int64]) -> None:
        """Row `i` goes on from row `origins[i]`, and each of its beams from the one that `parents[i]` names.

        `new` has the last step's keys and values, each [rows, heads, beams, width].
        """
        self._states = {name: with_rows(array, origins) for name, array in self._states.items()}
        self._is_ancestor = self._is_ancestor[origins[:, None], parents]
        is_parent = (parents[..., None] == np.arange(parents.shape[1])).any(1)  # [rows, beams]
        while ((~self._is_ancestor.any(1)).sum(1) < is_parent.sum(1)).any():
            self._grow()
        # The first free places, so that where a token lies does not depend on how far other rows have grown.
        free = np.argsort(self._is_ancestor.any(1), axis=1, kind="stable")
        places = np.take_along_axis(free, np.maximum(is_parent.cumsum(1) - 1, 0), axis=1)  # [rows, beams]
        rows, beams = is_parent.nonzero()
        for name, array in self._states.items():
            array[rows, :, places[rows, beams]] = new[f"new_{name}"][origins[rows], :, beams]
        np.put_along_axis(self._is_ancestor, np.take_along_axis(places, parents, axis=1)[..., None], True, axis=2)

    def _grow(self) -> None:
        self._is_ancestor = np.pad(self._is_ancestor, [(0, 0), (0, 0), (0, REGISTER_FLOATS)])
        for name, array in self._states.items():
            self._states[name] = np.pad(array, [(0, 0), (0, 0), (0, REGISTER_FLOATS), (0, 0)])


def with_rows(array: NDArray[Any], origins: NDArray[np.int64]) -> NDArray[Any]:
    """`array[origins]` in place, copying only the rows that move."""
    (moved,) = (origins != np.arange(len(origins))).nonzero()
    array[moved] = array[origins[moved]]
    return array[: len(origins)]
