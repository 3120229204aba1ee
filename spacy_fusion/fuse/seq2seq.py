"""A pretrained encoder-decoder as a fuser, in torch."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import DynamicCache, EncoderDecoderCache, PreTrainedModel, PreTrainedTokenizerBase

from spacy_fusion.fuse.batching import padded
from spacy_fusion.fuse.manifest import Decoding, Seq2SeqManifest
from spacy_fusion.fuse.original import Original
from spacy_fusion.fuse.prompted import PromptedFuser
from spacy_fusion.fuse.search import Hypothesis, beam_search
from spacy_fusion.models.folder import save_whole_model
from spacy_fusion.models.linear import use_onednn
from spacy_fusion.models.pieces import Pieces


class _Seq2SeqDecoder:
    """Unlike `generate`, it lets a finished row leave the batch, which saves about half the time."""

    def __init__(self, model: Any, prompts: Sequence[Sequence[int]], padding: int) -> None:
        self._model = model
        self._mask = padded(([1] * len(prompt) for prompt in prompts), 0, model.device)
        encoded = model.get_encoder()(input_ids=padded(prompts, padding, model.device), attention_mask=self._mask)
        self._encoded = encoded.last_hidden_state  # [rows * beams, prompt length, width]
        self._cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        self._beams = 1

    def step(self, prefixes: torch.Tensor) -> torch.Tensor:
        start = self._model.config.decoder_start_token_id
        logits: torch.Tensor = self._model(
            encoder_outputs=(self._encoded,),
            attention_mask=self._mask,
            decoder_input_ids=torch.nn.functional.pad(prefixes, (1, 0), value=start)[..., -1].reshape(-1, 1),
            cache=self._cache,
            use_cache=True,
        ).logits
        return logits.float().log_softmax(-1).reshape(*prefixes.shape[:2], -1)

    def keep(self, rows: torch.Tensor, parents: torch.Tensor) -> None:
        kept: Any = (rows.unsqueeze(1) * self._beams + parents).flatten()
        self._cache.self_attention_cache.reorder_cache(kept)
        # A row's beams all hold the same encoder keys, which are slow to copy, so those move only when they must.
        if parents.shape != (len(self._mask) // self._beams, self._beams):
            self._cache.cross_attention_cache.reorder_cache(kept)
            self._encoded, self._mask = self._encoded[kept], self._mask[kept]
        self._beams = parents.size(1)


class Seq2SeqFuser(PromptedFuser):
    original: Original | None = None  # once `model` is in half precision

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, decoding: Decoding) -> None:
        super().__init__(Pieces.of(tokenizer), decoding)
        self.model = model.eval()
        use_onednn(model)
        self.tokenizer = tokenizer

    def save(self, folder: Path) -> None:
        if self.original is None:
            save_whole_model(folder, self.model, self.tokenizer, Seq2SeqManifest(decoding=self.decoding))
        else:
            self.original.save(folder)

    @property
    def _max_batch_tokens(self) -> float:
        return 2048 if self.model.device.type == "cpu" else math.inf  # each takes about 0.4 MB

    @torch.inference_mode()
    def _generate(self, prompts: list[list[int]]) -> list[list[Hypothesis]]:
        decoder = _Seq2SeqDecoder(self.model, prompts, self.tokenizer.pad_token_id)
        return beam_search(decoder, torch.zeros(len(prompts), device=self.model.device), self.search)
