"""Large entailment models: the judge, which has no part in training, searching or checking, and the teacher."""

from collections.abc import Sequence
from typing import Any

import torch
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification

from spacy_fusion.errors import OptionError
from spacy_fusion.models.folder import load_whole_model
from spacy_fusion.models.linear import use_onednn
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.rivals import fetch_rival

JUDGE = "facebook/bart-large-mnli"
TEACHER = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_BATCH_SIZE = 16


class EntailmentJudge:
    """The probability that a row's sources entail an output. It judges the same pair only once."""

    def __init__(self, name: str, device: torch.device, dtype: torch.dtype) -> None:
        self._model: Any
        self._model, self._tokenizer = load_whole_model(fetch_rival(name), AutoModelForSequenceClassification)
        labels = {label.lower(): int(number) for number, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise OptionError(f"{name} has no label 'entailment'; name a natural language inference model.")
        self._labels = labels
        use_onednn(self._model.to(device, dtype).eval())
        self._judged: dict[tuple[str, str], list[float]] = {}

    def __call__(self, rows: Sequence[Row], outputs: Sequence[str]) -> list[float]:
        pairs = [(" ".join(row.sources), output) for row, output in zip(rows, outputs, strict=True)]
        return [verdict["entailment"] for verdict in self.verdicts(pairs)]

    @torch.inference_mode()
    def verdicts(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float]]:
        """For each premise and claim, the probability of each label."""
        new = sorted(set(pairs) - self._judged.keys(), key=lambda pair: (sum(map(len, pair)), pair))
        for start in tqdm(range(0, len(new), _BATCH_SIZE), desc="Judging", unit=" batches"):
            batch = new[start : start + _BATCH_SIZE]
            premises, claims = map(list, zip(*batch, strict=True))
            inputs = self._tokenizer(
                premises, claims, padding=True, truncation=True, split_special_tokens=True, return_tensors="pt"
            )
            logits = self._model(**inputs.to(self._model.device)).logits  # [batch, labels]
            self._judged.update(zip(batch, logits.float().softmax(-1).tolist(), strict=True))
        return [{label: self._judged[pair][at] for label, at in self._labels.items()} for pair in pairs]
