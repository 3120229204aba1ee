"""Sentence vectors from a small pretrained encoder."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel

from spacy_fusion.models.folder import load_whole_model, save_whole_model
from spacy_fusion.models.linear import use_onednn

_WINDOW = 256  # tokens, which are enough to tell a sentence's topic


class SentenceEncoder:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model: Any
        self._model, self._tokenizer = load_whole_model(folder, AutoModel)
        use_onednn(self._model.to(device).eval())

    def save(self, folder: Path) -> None:
        save_whole_model(folder, self._model, self._tokenizer)

    def similarity(self, first: str, second: str) -> float:
        """A cosine: about 0 for unrelated sentences, and 1 for the same one."""
        return float(torch.cosine_similarity(self._vector(first), self._vector(second)))

    @torch.inference_mode()
    def _vector(self, text: str) -> torch.Tensor:
        """[1, width]."""
        inputs = self._tokenizer(
            text, truncation=True, max_length=_WINDOW, split_special_tokens=True, return_tensors="pt"
        )
        vector: torch.Tensor = self._model(**inputs.to(self._model.device)).last_hidden_state.mean(1)
        return vector
