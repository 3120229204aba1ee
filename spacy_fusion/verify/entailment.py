"""A small natural language inference model: whether one text follows from another, or contradicts it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ValidationError

from spacy_fusion.errors import describe
from spacy_fusion.files import damaged_folder, read_manifest, write_json
from spacy_fusion.int8.support import DEBERTA
from spacy_fusion.models.device import Placement
from spacy_fusion.models.hub import Base, with_base
from spacy_fusion.models.pieces import Pieces
from spacy_fusion.models.runner import Kind, Runner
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
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        folders = with_base(folder, EntailmentManifest.read(folder).base)
        self._runner = Runner(_KIND, folders, Placement(device, dtype))
        labels = {label: int(number) for number, label in self._runner.config["id2label"].items()}
        self._columns = [labels["entailment"], labels["contradiction"]]

    def save(self, folder: Path) -> None:
        self._runner.save(folder, EntailmentManifest())

    def judge(self, premise: str, claim: str) -> Verdict:
        """One pair at a time, so that no verdict depends on its neighbours. Texts past the window get zeros."""
        ids = self._runner.pieces.encode_marked(straighten_quotes(premise), straighten_quotes(claim))
        if len(ids) > _WINDOW:
            return Verdict(0.0, 0.0)
        logits = torch.from_numpy(self._runner.run([[ids]])[0])  # [1, labels]
        return Verdict(*(round(share, 3) for share in logits.softmax(-1)[0, self._columns].tolist()))


def _load(folder: Path) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification

    from spacy_fusion.models.folder import load_adapted_model, load_whole_model

    if (base := EntailmentManifest.read(folder).base) is None:
        return load_whole_model(folder, AutoModelForSequenceClassification)
    adapted, tokenizer = load_adapted_model(folder, base, AutoModelForSequenceClassification)
    return adapted.merge_and_unload(), tokenizer


def _convert(model: Any, pieces: Pieces, folder: Path) -> None:
    from spacy_fusion.int8.encoders import write_deberta

    write_deberta(model, pieces, folder, window=_WINDOW)


_KIND = Kind("entailment model", "logits", DEBERTA, _load, _convert)
