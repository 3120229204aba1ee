"""The keys and values of the tokens that a batch of beam searches has written.

A row's beams mostly share their past, so each token is stored once, and a mask shows each beam its
ancestors. Nothing is reordered between steps, and a token that no beam descends from gives up its place.
"""

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.int8.memory import REGISTER_FLOATS, Memory, as_mask
from spacy_fusion.int8.session import Arrays


class History:
    def __init__(self, layers: int, rows: int, heads: int, width: int) -> None:
        places = REGISTER_FLOATS - 1  # the step's own token makes up the number
        self._memory = Memory((f"history{at}" for at in range(layers)), rows, heads, places, width)
        self._is_ancestor = np.zeros((rows, 1, places), bool)  # [rows, beams, places]

    def inputs(self) -> Arrays:
        return self._memory.arrays | {"history_mask": as_mask(self._is_ancestor[:, None])}

    def advance(self, new: Arrays, origins: NDArray[np.int64], parents: NDArray[np.int64]) -> None:
        """Row `i` goes on from row `origins[i]`, and each of its beams from the one that `parents[i]` names.

        `new` has the last step's keys and values, each [rows, heads, beams, _].
        """
        self._memory.keep(origins)
        self._is_ancestor = self._is_ancestor[origins[:, None], parents]
        is_parent = (parents[..., None] == np.arange(parents.shape[1])).any(1)  # [rows, beams]
        while ((~self._is_ancestor.any(1)).sum(1) < is_parent.sum(1)).any():
            self._is_ancestor = np.pad(self._is_ancestor, [(0, 0), (0, 0), (0, REGISTER_FLOATS)])
            self._memory.grow(REGISTER_FLOATS)
        # The first free places, so that where a token lies does not depend on how far other rows have grown.
        free = np.argsort(self._is_ancestor.any(1), axis=1, kind="stable")
        places = np.take_along_axis(free, np.maximum(is_parent.cumsum(1) - 1, 0), axis=1)  # [rows, beams]
        rows, beams = is_parent.nonzero()
        targets, old_rows = places[rows, beams], origins[rows]
        for name, array in self._memory.by_place().items():
            array[rows, :, targets] = new[f"new_{name}"][old_rows, :, beams]
        np.put_along_axis(self._is_ancestor, np.take_along_axis(places, parents, axis=1)[..., None], True, axis=2)
