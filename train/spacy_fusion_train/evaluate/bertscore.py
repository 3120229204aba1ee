"""BERTScore (Zhang et al. 2020) as Lebanoff et al. ran it: bert-base-uncased, no weighting, no rescaling.

The `bert-score` package has had no release since 2023, and brings in pandas and matplotlib for these few lines.
"""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModel

from spacy_fusion.models.folder import load_whole_model
from spacy_fusion.models.hub import fetch_pretrained
from spacy_fusion.models.linear import use_onednn

MODEL = "google-bert/bert-base-uncased"
_REVISION = "86b5e0934494bd15c9632b12f734a8a67f723594"
_LAYERS = 9  # the layer that its authors chose for this model
_BATCH_SIZE = 64


class BertScorer:
    def __init__(self, device: torch.device) -> None:
        self._model: Any
        self._model, self._tokenizer = load_whole_model(fetch_pretrained(MODEL, _REVISION), AutoModel)
        del self._model.encoder.layer[_LAYERS:]
        use_onednn(self._model.to(device).eval())

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> list[torch.Tensor]:
        """For each text, unit vectors [pieces, width], [CLS] and [SEP] included."""
        embedded = {}
        by_length = sorted(set(texts), key=lambda text: (len(text), text))
        for start in range(0, len(by_length), _BATCH_SIZE):
            batch = by_length[start : start + _BATCH_SIZE]
            inputs = self._tokenizer(batch, padding=True, truncation=True, return_tensors="pt").to(self._model.device)
            states = torch.nn.functional.normalize(self._model(**inputs).last_hidden_state, dim=-1)
            for text, row, mask in zip(batch, states, inputs["attention_mask"], strict=True):
                embedded[text] = row[mask.bool()]
        return [embedded[text] for text in texts]


def bertscore_f1(output: torch.Tensor, reference: torch.Tensor) -> float:
    """Of two texts from `embed`. [CLS] and [SEP] may be matched with, but are not scored."""
    if min(len(output), len(reference)) <= 2:
        return 0.0
    similarity = output @ reference.T
    precision, recall = similarity.amax(1)[1:-1].mean(), similarity.amax(0)[1:-1].mean()
    return float(2 * precision * recall / (precision + recall))
