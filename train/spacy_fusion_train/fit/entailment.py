"""Teaching the checks' entailment model a larger one's verdicts."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from transformers import AutoModelForSequenceClassification

from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.verify.entailment import EntailmentManifest
from spacy_fusion_train.data.verdicts import read_verdicts
from spacy_fusion_train.fit.pretrained import load_trainee
from spacy_fusion_train.fit.recipe import Part, Recipe

logger = logging.getLogger(__name__)

_LABELS = ("entailment", "contradiction", "neutral")
_MAX_TOKENS = 256
# The teacher gives many wrong fusions 0.99 and most right ones 0.999. Cross-entropy would hardly tell those apart,
# so it is taken a second time with this much off the log-odds of entailment.
_STRICTNESS = 5.5


class Encoded(NamedTuple):
    inputs: dict[str, list[int]]
    verdict: tuple[float, float, float]  # in the order of `_LABELS`


class EntailmentTask:
    def __init__(self, recipe: Recipe, data_folder: Path) -> None:
        lora = {"target_modules": "all-linear", "task_type": "SEQ_CLS"}
        self._trainee = load_trainee(recipe.model, AutoModelForSequenceClassification, lora)
        labels = {label: int(number) for number, label in self._trainee.model.config.id2label.items()}
        if labels.keys() != set(_LABELS):
            raise OptionError(f"{recipe.model.base} lacks the labels {', '.join(_LABELS)}; change model.base.")
        self._columns = [labels[label] for label in _LABELS]
        self.model: torch.nn.Module = self._trainee.model
        self.train: Sequence[Encoded] = self._read(recipe.train, data_folder, recipe.seed)
        self.validation: Sequence[Encoded] = self._read(recipe.validation, data_folder, recipe.seed)

    def length(self, example: Encoded) -> tuple[int, ...]:
        return (len(example.inputs["input_ids"]),)

    def loss(self, model: torch.nn.Module, batch: Sequence[Encoded], device: torch.device) -> torch.Tensor:
        inputs = self._trainee.tokenizer.pad([one.inputs for one in batch], return_tensors="pt")
        logits = model(**inputs.to(device)).logits.float()[:, self._columns]  # [batch, labels]
        taught = torch.tensor([one.verdict for one in batch], device=device).clamp(min=1e-6).log()
        stricter = torch.tensor([-_STRICTNESS, 0, 0], device=device)
        return _divergence(logits, taught) + _divergence(logits + stricter, taught + stricter)

    def export(self, folder: Path) -> None:
        self._trainee.export(folder)
        EntailmentManifest(base=self._trainee.base).write(folder)

    def _read(self, parts: Sequence[Part], data_folder: Path, seed: int) -> list[Encoded]:
        examples: list[Encoded] = []
        for part in parts:
            claims = list(read_verdicts(data_folder / part.path))
            random.Random(seed).shuffle(claims)
            encoded = (
                Encoded(
                    dict(self._trainee.tokenizer(one.premise, one.claim, split_special_tokens=True)),
                    (one.entailment, one.contradiction, 1 - one.entailment - one.contradiction),
                )
                for one in claims[: part.limit]
            )
            taken = [one for one in encoded if self.length(one)[0] <= _MAX_TOKENS]
            logger.info("%s: using %d of %d claims.", part.path, len(taken), len(claims))
            if not taken:
                raise InputError(f"{part.path} has no claim of at most {_MAX_TOKENS} tokens; check it.")
            examples += taken * part.repeat
        return examples


def _divergence(logits: torch.Tensor, taught: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.kl_div(logits.log_softmax(-1), taught.softmax(-1), reduction="batchmean")
