"""The BERT scorer of singletons and pairs (Lebanoff et al. 2019, arXiv:1906.00077), which reads their words."""

from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load, save
from torch import nn
from transformers import BertModel, PreTrainedModel, PreTrainedTokenizerBase

from spacy_fusion.errors import describe
from spacy_fusion.files import damaged_folder, read_manifest, write_json
from spacy_fusion.models.device import place
from spacy_fusion.models.folder import load_whole_model, save_whole_model
from spacy_fusion.records import Candidate, Sentence
from spacy_fusion.select.candidates import MANIFEST, WEIGHTS, Pairs, Selection, candidates_of

FAMILY = "cross-encoder"
FORMAT_VERSION = 2

_CANDIDATE_PIECES = 64
_ARTICLE_PIECES = 400
_ARTICLE_LAYERS = 4
_PLACES = 512
_BATCH_SIZE = 32


@dataclass(frozen=True)
class Members:
    """A singleton or a pair."""

    texts: tuple[str, ...]
    places: tuple[int, ...]  # in the document

    @classmethod
    def of(cls, texts: Sequence[str], places: Sequence[int]) -> Self:
        return cls(tuple(texts[place] for place in places), tuple(places))


class CrossEncoder(nn.Module):
    def __init__(self, encoder: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__()
        self.encoder: Any = encoder
        self.tokenizer = tokenizer
        width = encoder.config.hidden_size
        head = nn.Sequential(nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, 1))
        self.added = nn.ModuleDict({"places": nn.Embedding(_PLACES, width), "head": head})
        nn.init.normal_(self.added["places"].get_parameter("weight"), std=0.02)

    @torch.no_grad()
    def read_article(self, sentences: Sequence[str]) -> torch.Tensor:
        """[width]: the mean of [CLS] over the last layers, from the document's opening."""
        inputs = self._pieces([" ".join(sentences[:_ARTICLE_PIECES])], _ARTICLE_PIECES)
        layers = self.encoder(**inputs, output_hidden_states=True).hidden_states[-_ARTICLE_LAYERS:]
        return torch.stack([layer[0, 0] for layer in layers]).mean(0)

    def forward(self, candidates: Sequence[Members], articles: torch.Tensor) -> torch.Tensor:
        """Logits, [candidates]. `articles` is [candidates, width]."""
        inputs = self._pieces([one.texts if one.texts[1:] else one.texts[0] for one in candidates], _CANDIDATE_PIECES)
        ends = torch.tensor([(one.places[0], one.places[-1]) for one in candidates], device=articles.device)
        places = ends.clamp(max=_PLACES - 1).gather(1, inputs["token_type_ids"])  # [candidates, pieces]
        embedded = self.encoder.get_input_embeddings()(inputs.pop("input_ids")) + self.added["places"](places)
        first = self.encoder(inputs_embeds=embedded, **inputs).last_hidden_state[:, 0]  # [candidates, width]
        logits: torch.Tensor = self.added["head"](torch.cat([first, articles], dim=1))
        return logits.squeeze(1)

    def _pieces(self, texts: list[Any], limit: int) -> Any:
        options: dict[str, Any] = {"padding": True, "truncation": True, "split_special_tokens": True}
        inputs = self.tokenizer(texts, max_length=limit, return_token_type_ids=True, return_tensors="pt", **options)
        return inputs.to(self.encoder.device)


class CrossEncoderSelector:
    def __init__(self, network: CrossEncoder, selection: Selection, *, in_half: bool = False) -> None:
        self._network = network
        self._in_half = in_half  # by autocast, so that it can still save its full weights
        self._selection = selection

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder / MANIFEST, FORMAT_VERSION)
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random numbers
            network = CrossEncoder(*load_whole_model(folder, BertModel, add_pooling_layer=False))
        try:
            network.added.load_state_dict(load((folder / WEIGHTS).read_bytes()))
            return cls(network.eval(), Selection.model_validate(manifest["selection"]))
        except Exception as error:  # safetensors, torch and pydantic share no base
            raise damaged_folder(folder, describe(error)) from error

    def placed(self, device: str, precision: str) -> Self:
        placement = place(device, precision)
        network = self._network if placement.device.type == "cpu" else deepcopy(self._network).to(placement.device)
        return type(self)(network, self._selection, in_half=placement.dtype == torch.float16)

    def save(self, folder: Path) -> None:
        save_whole_model(folder, self._network.encoder, self._network.tokenizer)
        (folder / WEIGHTS).write_bytes(
            save({name: one.cpu() for name, one in self._network.added.state_dict().items()})
        )
        manifest = {"format_version": FORMAT_VERSION, "family": FAMILY, "selection": self._selection.model_dump()}
        write_json(folder / MANIFEST, manifest)

    @property
    def redundancy_weight(self) -> float:
        return self._selection.redundancy_weight

    @torch.inference_mode()
    def rank(self, sentences: Sequence[Sentence], *, expected: int, pairs: bool) -> list[Candidate]:
        texts = [sentence.text for sentence in sentences]

        def values(groups: Pairs | Sequence[tuple[int]]) -> list[float]:
            members = [Members.of(texts, places) for places in groups]
            batches = (members[start : start + _BATCH_SIZE] for start in range(0, len(members), _BATCH_SIZE))
            logits = (self._network(batch, article.expand(len(batch), -1)) for batch in batches)
            return [value for batch in logits for value in batch.float().sigmoid().tolist()]

        with torch.autocast(self._network.encoder.device.type, torch.float16) if self._in_half else nullcontext():
            article = self._network.read_article(texts)
            alone = values([(place,) for place in range(len(texts))])
            return candidates_of(sentences, alone, values if pairs else None, self._selection, expected)
