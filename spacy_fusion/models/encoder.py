"""Sentence vectors from a small pretrained encoder."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.util import minibatch

from spacy_fusion.int8.support import BERT
from spacy_fusion.models.device import Placement
from spacy_fusion.models.pieces import Pieces
from spacy_fusion.models.runner import Kind, Runner

_WINDOW = 254  # tokens; with its two marks, the most that the model was trained on
_BATCH_TOKENS = 1024


class SentenceEncoder:
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        self._runner = Runner(_KIND, [folder], Placement(device, dtype))

    def save(self, folder: Path) -> None:
        self._runner.save(folder)

    def similarity(self, first: str, second: str) -> float:
        """A cosine: about 0 for unrelated sentences, and 1 for the same one."""
        one, other = self.vectors([first, second])
        return float(one @ other)

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """[texts, width], of unit length. A text past the window is read in pieces, and none of it is dropped."""
        pieces: defaultdict[int, list[tuple[int, list[int]]]] = defaultdict(list)  # by length, so none is padded
        opening, closing = self._runner.pieces.encode_marked("")
        for row, text in enumerate(texts):
            ids = self._runner.pieces.encode(text)
            for start in range(0, max(1, len(ids)), _WINDOW):
                piece = [opening, *ids[start : start + _WINDOW], closing]
                pieces[len(piece)].append((row, piece))
        totals = np.zeros((len(texts), self._runner.config["hidden_size"]), np.float32)
        batches = [
            batch for length, alike in pieces.items() for batch in minibatch(alike, max(1, _BATCH_TOKENS // length))
        ]
        for batch, sums in zip(batches, self._runner.run([[ids for _, ids in one] for one in batches]), strict=True):
            np.add.at(totals, [row for row, _ in batch], sums)
        unit: NDArray[np.float32] = totals / np.linalg.norm(totals, axis=1, keepdims=True)
        return unit


def _load(folder: Path) -> tuple[Any, Any]:
    from transformers import AutoModel

    from spacy_fusion.models.folder import load_whole_model

    return load_whole_model(folder, AutoModel)


def _convert(model: Any, pieces: Pieces, folder: Path) -> None:
    from spacy_fusion.int8.encoders import write_bert

    write_bert(model, pieces, folder)


_KIND = Kind("encoder", "last_hidden_state", BERT, _load, _convert, partial(np.sum, axis=1))
