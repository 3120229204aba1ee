"""Sentence vectors from words alone, for a saved pipeline that has no encoder and cannot fetch one."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.words import content_stems

_WIDTH = 1024


class BagOfWords:
    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = np.zeros((len(texts), _WIDTH), np.float32)
        for row, text in zip(rows, texts, strict=True):
            row[[zlib.crc32(term.encode()) % _WIDTH for term in content_stems(text)]] = 1
        unit: NDArray[np.float32] = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
        return unit
