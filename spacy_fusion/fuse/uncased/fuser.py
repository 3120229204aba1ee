"""A fuser around any model that reads word pieces."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from transformers import PreTrainedTokenizerBase

from spacy_fusion.errors import OptionError
from spacy_fusion.fuse.batching import length_cap_defect, propose_in_batches
from spacy_fusion.fuse.factcc.checker import Checker
from spacy_fusion.fuse.factcc.rescore import faithful_rescorer
from spacy_fusion.fuse.manifest import PieceDecoding, PieceFamily, PieceManifest
from spacy_fusion.fuse.original import Original
from spacy_fusion.fuse.search import Hypothesis, Search, beam_search
from spacy_fusion.fuse.uncased.model import PieceModel
from spacy_fusion.fuse.uncased.pieces import Pieces, split_words, to_pieces
from spacy_fusion.fuse.uncased.recase import restore_text
from spacy_fusion.models.folder import save_whole_model
from spacy_fusion.models.linear import use_onednn
from spacy_fusion.records import Proposal, Request


class UncasedFuser:
    original: Original | None = None  # once `model` is in half precision

    def __init__(
        self, family: PieceFamily, model: PieceModel, tokenizer: PreTrainedTokenizerBase, decoding: PieceDecoding
    ) -> None:
        self.model: PieceModel = model.train(False)
        use_onednn(model)
        self.tokenizer = tokenizer
        self._manifest = PieceManifest(family=family, decoding=decoding)
        self._faithfulness: tuple[Checker, float] | None = None
        self._search = Search(
            end_id=tokenizer.sep_token_id,
            beams=decoding.beams,
            max_tokens=decoding.max_target_tokens,
            block_trigrams=decoding.block_trigrams,
            banned_ids=(tokenizer.pad_token_id, tokenizer.cls_token_id, tokenizer.mask_token_id),
        )

    @property
    def reads_chains(self) -> bool:
        return self.model.reads_chains

    @property
    def reads_graph(self) -> bool:
        return self.model.reads_graph

    def with_faithful_search(self, checker: Checker, alpha: float) -> Self:
        """A fuser with the same model, whose search adds `alpha` times the checker's log-probability."""
        if len(checker.tokenizer) != len(self.tokenizer):
            raise OptionError("alpha needs a fuser with the vocabulary of its checker, bert-base-uncased; set it to 0.")
        faithful = copy(self)
        faithful._faithfulness = checker, alpha
        return faithful

    def save(self, folder: Path) -> None:
        if self.original is None:
            save_whole_model(folder, self.model, self.tokenizer, self._manifest)
        else:
            self.original.save(folder)

    @torch.inference_mode()
    def propose(self, requests: Sequence[Request], *, batch_size: int) -> list[list[Proposal]]:
        if any(request.is_retry for request in requests):  # the search would find the same again
            return [[Proposal("", "the fuser has no other way")] for _ in requests]
        decoding = self._manifest.decoding
        words = [split_words(self.tokenizer, request.sources) for request in requests]
        sources = [to_pieces(found, one.chains, one.graph) for found, one in zip(words, requests, strict=True)]
        too_long = length_cap_defect(decoding.max_target_tokens)

        def generate(batch: Sequence[int]) -> list[list[Proposal]]:
            # Forcing a short source up to the usual minimum would make the model invent.
            minimum = [min(decoding.min_target_tokens, len(sources[index].ids) // 2) for index in batch]
            found = self._searched([sources[index] for index in batch], minimum)
            return [
                [
                    Proposal(text(one.ids, index), None if one.is_finished else too_long, is_uncased=True)
                    for one in hypotheses
                ]
                for index, hypotheses in zip(batch, found, strict=True)
            ]

        def text(ids: Sequence[int], index: int) -> str:
            request = requests[index]
            return restore_text(self.tokenizer, ids, request.sources, words[index], request.plain_openers)

        lengths = list(map(self.model.window_length, sources))
        return propose_in_batches(lengths, generate, window=decoding.max_source_tokens, batch_size=batch_size)

    def _searched(self, sources: Sequence[Pieces], min_tokens: Sequence[int]) -> list[list[Hypothesis]]:
        search = self._search
        if self._faithfulness is not None:
            checker, alpha = self._faithfulness
            search = replace(search, rescore=faithful_rescorer(checker, sources, alpha, search.end_id))
        return beam_search(
            self.model.start_decoding(sources), torch.tensor(min_tokens, device=self.model.device), search
        )
