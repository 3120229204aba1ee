"""A small natural language inference model: whether one text follows from another, or contradicts it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ValidationError
from transformers import AutoModelForSequenceClassification

from spacy_fusion.errors import describe
from spacy_fusion.files import damaged_folder, read_manifest, write_json
from spacy_fusion.models.folder import load_adapted_model, load_whole_model, save_whole_model
from spacy_fusion.models.hub import Base
from spacy_fusion.models.linear import use_onednn
from spacy_fusion.words import straighten_quotes

FORMAT_VERSION = 1
ENTAILMENT_MANIFEST = "entailment.json"

_WINDOW = 1024  # in tokens; positions are relative, so it reads past the 512 of its training


@dataclass(frozen=True)
class Verdict:
    entailment: float
    contradiction: float


class EntailmentManifest(BaseModel):
    format_version: int = FORMAT_VERSION
    base: Base | None = None  # None when the folder holds the whole model

    @classmethod
    def read(cls, folder: Path) -> "EntailmentManifest":
        """A folder with none holds a pretrained model."""
        if not (folder / ENTAILMENT_MANIFEST).is_file():
            return cls()
        try:
            return cls.model_validate(read_manifest(folder / ENTAILMENT_MANIFEST, FORMAT_VERSION))
        except ValidationError as error:
            raise damaged_folder(folder, f"{ENTAILMENT_MANIFEST}: {describe(error)}") from error

    def write(self, folder: Path) -> None:
        write_json(folder / ENTAILMENT_MANIFEST, self.model_dump())


class EntailmentModel:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model: Any
        if (base := EntailmentManifest.read(folder).base) is None:
            self._model, self._tokenizer = load_whole_model(folder, AutoModelForSequenceClassification)
        else:
            adapted, self._tokenizer = load_adapted_model(folder, base, AutoModelForSequenceClassification)
            self._model = adapted.merge_and_unload()
        use_onednn(self._model.to(device).eval())
        labels = {label: int(number) for number, label in self._model.config.id2label.items()}
        self._columns = [labels["entailment"], labels["contradiction"]]

    def save(self, folder: Path) -> None:
        save_whole_model(folder, self._model, self._tokenizer, EntailmentManifest())

    @torch.inference_mode()
    def judge(self, premise: str, claim: str) -> Verdict:
        """One pair at a time, so that no verdict depends on its neighbours. Texts past the window get zeros."""
        texts = straighten_quotes(premise), straighten_quotes(claim)
        inputs = self._tokenizer(*texts, split_special_tokens=True, verbose=False, return_tensors="pt")
        if inputs["input_ids"].size(1) > _WINDOW:
            return Verdict(0.0, 0.0)
        logits = self._model(**inputs.to(self._model.device)).logits  # [1, labels]
        return Verdict(*(round(share, 3) for share in logits.float().softmax(-1)[0, self._columns].tolist()))
