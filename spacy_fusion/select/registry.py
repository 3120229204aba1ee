"""Selectors by name or folder."""

from collections.abc import Sequence
from pathlib import Path

from spacy_fusion.files import read_manifest
from spacy_fusion.models.shipped import DEFAULT_SELECTOR, find_folder
from spacy_fusion.protocols import Selector
from spacy_fusion.records import Candidate, Sentence
from spacy_fusion.select.candidates import MANIFEST
from spacy_fusion.select.trained import TrainedSelector

_NEWEST_FORMAT = 2


class LeadSelector:
    """The baseline: sentences in their own order."""

    redundancy_weight = 0.0

    def rank(self, sentences: Sequence[Sentence], *, expected: int, pairs: bool) -> list[Candidate]:
        return [Candidate((sentence,), 1 / (1 + index)) for index, sentence in enumerate(sentences)]

    def save(self, folder: Path) -> None:
        pass


def find_selector(name: str) -> Path | None:
    """The selector's folder; None for one that has no weights."""
    return find_folder("selector", name, {"default": DEFAULT_SELECTOR, "lead": None}, MANIFEST)


def load_selector(name: str) -> Selector:
    folder = find_selector(name)
    if folder is None:
        return LeadSelector()
    if "family" not in read_manifest(folder / MANIFEST, _NEWEST_FORMAT):
        return TrainedSelector.load(folder)
    from spacy_fusion.select.cross_encoder import CrossEncoderSelector  # it imports transformers

    return CrossEncoderSelector.load(folder)
