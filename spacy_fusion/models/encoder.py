"""Sentence vectors from a small pretrained encoder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel

from spacy_fusion.models.folder import load_whole_model, save_whole_model
from spacy_fusion.models.linear import use_onednn

_WINDOW = 254  # tokens; with its two marks, the most that the model was trained on
_BATCH_TOKENS = 1024


class SentenceEncoder:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model: Any
        self._model, self._tokenizer = load_whole_model(folder, AutoModel)
        use_onednn(self._model.to(device).eval())

    def save(self, folder: Path) -> None:
        save_whole_model(folder, self._model, self._tokenizer)

    def similarity(self, first: str, second: str) -> float:
        """A cosine: about 0 for unrelated sentences, and 1 for the same one."""
        one, other = self.vectors([first, second])
        return float(one @ other)

    @torch.inference_mode()
    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """[texts, width], of unit length. A text past the window is read in pieces, and none of it is dropped."""
        pieces: defaultdict[int, list[tuple[int, list[int]]]] = defaultdict(list)  # by length, so none is padded
        for row, text in enumerate(texts):
            ids = self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
            for start in range(0, max(1, len(ids)), _WINDOW):
                piece = [self._tokenizer.cls_token_id, *ids[start : start + _WINDOW], self._tokenizer.sep_token_id]
                pieces[len(piece)].append((row, piece))
        totals = np.zeros((len(texts), self._model.config.hidden_size), np.float32)
        for length, alike in pieces.items():
            step = max(1, _BATCH_TOKENS // length)
            for start in range(0, len(alike), step):
                rows, batch = zip(*alike[start : start + step], strict=True)
                states = self._model(input_ids=torch.tensor(batch, device=self._model.device)).last_hidden_state
                np.add.at(totals, list(rows), states.float().sum(1).cpu().numpy())  # [batch, length, width] summed
        unit: NDArray[np.float32] = totals / np.linalg.norm(totals, axis=1, keepdims=True)
        return unit
