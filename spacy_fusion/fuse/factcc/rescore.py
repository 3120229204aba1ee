"""Faithful beam search (Yuan et al. 2021, Eq. 15), with a cache.

The sources are encoded once, and a candidate costs one token's pass. Its keys and values are kept for one step, so
that a candidate which became a beam is not read again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from spacy_fusion.errors import OptionError
from spacy_fusion.fuse.factcc.checker import Checker
from spacy_fusion.fuse.factcc.inputs import lay_out
from spacy_fusion.fuse.factcc.model import PrefixChecker
from spacy_fusion.fuse.search import Rescorer, follow
from spacy_fusion.fuse.uncased.pieces import Pieces
from spacy_fusion.fuse.unilm.attention import attention_weights, finish_layer, project
from spacy_fusion.fuse.unilm.decoder import Memory


def faithful_rescorer(checker: Checker, sources: Sequence[Pieces], alpha: float, end_id: int) -> Rescorer:
    """Adds alpha * log F(source, prefix + candidate), but not at the first step nor to the end token.

    It serves one search over `sources`, by a fuser that has the checker's vocabulary.
    """
    if not isinstance(checker.model, PrefixChecker):
        raise OptionError(
            "Faithful beam search needs a checker that was trained on prefixes, and this one judges whole sentences; "
            "train one with `spacy-fusion-train fit factcc-prefix`."
        )
    cut = [source.ids[: checker.reading.max_source_tokens] for source in sources]
    inputs = lay_out(checker.tokenizer, cut, [()] * len(cut), checker.model.device)
    judge = _CachedJudge(checker.model, inputs["input_ids"][:, :-1], inputs["source_lengths"])

    def rescore(rows: torch.Tensor, prefixes: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
        log_support = judge.step(*(tensor.to(checker.model.device) for tensor in (rows, prefixes, candidates)))
        is_exempt = (candidates == end_id) | (prefixes.size(-1) == 0)
        return (alpha * log_support.to(candidates.device)).masked_fill(is_exempt, 0)

    return rescore


@dataclass(frozen=True)
class _Step:
    rows: torch.Tensor  # [rows]
    prefixes: torch.Tensor  # [rows, beams, written]
    candidates: torch.Tensor  # [rows, beams, candidates]
    log_support: torch.Tensor  # [rows, beams, candidates]
    of_prefixes: Memory  # [rows, beams, heads, written, head width]
    of_candidates: Memory  # [rows, beams, heads, candidates, head width]


class _CachedJudge:
    @torch.inference_mode()
    def __init__(self, model: PrefixChecker, source_ids: torch.Tensor, source_lengths: torch.Tensor) -> None:
        self._model = model
        self._lengths = source_lengths
        # [rows, heads, source length, head width]
        self._source = [
            (key.contiguous(), value.contiguous()) for key, value in model.encode(source_ids, source_lengths)[1]
        ]
        self._last: _Step | None = None

    @torch.inference_mode()
    def step(self, rows: torch.Tensor, prefixes: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
        """log F [rows, beams, candidates], for the arguments of a `Rescorer`."""
        so_far, of_prefixes = self._advance(rows, prefixes)
        written, source_length = prefixes.size(-1), self._source[0][0].size(2)
        positions = (self._lengths + written).clamp(max=self._model.config.max_position_embeddings - 1)
        states = self._model.embed(candidates, positions[:, None, None], candidates.new_ones(()))
        keys = torch.arange(source_length + written + 1, device=rows.device)
        mask = ((keys < self._lengths.unsqueeze(1)) | (keys >= source_length))[:, None, None, None]

        of_candidates = []
        layers = zip(self._model.bert.encoder.layer, self._source, of_prefixes, strict=True)
        for layer, (source_key, source_value), (prefix_key, prefix_value) in layers:
            query, key, value = project(layer, states)  # [rows, beams, heads, candidates, head width]
            # A candidate sees the sources, its prefix and itself, but not its rivals.
            scores = (
                torch.einsum("rbhcd,rhsd->rbhcs", query, source_key),
                query @ prefix_key.mT,
                (query * key).sum(-1, keepdim=True, dtype=query.dtype),
            )
            weights = attention_weights(torch.cat(scores, dim=-1), mask)
            on_source, on_prefix, on_itself = weights.tensor_split([source_length, source_length + written], -1)
            context = torch.einsum("rbhcs,rhsd->rbhcd", on_source, source_value)
            states = finish_layer(layer, states, context + on_prefix @ prefix_value + on_itself * value)
            of_candidates.append((key, value))
        log_support = so_far.unsqueeze(-1) + self._model.piece_log_support(states)
        self._last = _Step(rows, prefixes, candidates, log_support, of_prefixes, of_candidates)
        return log_support

    def _advance(self, rows: torch.Tensor, prefixes: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        """Each prefix's log F [rows, beams], and its keys and values, from the candidate that it was a step ago."""
        last = self._last
        if prefixes.size(-1) != (0 if last is None else last.prefixes.size(-1) + 1):
            raise RuntimeError("A faithful rescorer follows one search from its first step; make one for each search.")
        if last is None:
            beams = prefixes.size(1)
            empty = [key[:, None, :, :0].expand(-1, beams, -1, -1, -1) for key, _ in self._source]
            return torch.zeros(prefixes.shape[:2], device=rows.device), [(one, one) for one in empty]

        kept = torch.searchsorted(last.rows, rows)
        if len(kept) < len(last.rows):
            self._lengths = self._lengths[kept]
            self._source = [(key[kept], value[kept]) for key, value in self._source]
        # The search does not name the parents. Beams with equal prefixes have equal states, so any match will do.
        same_start = (prefixes[:, :, None, :-1] == last.prefixes[kept].unsqueeze(1)).all(-1)  # [rows, beams, old beams]
        same_end = prefixes[:, :, -1, None, None] == last.candidates[kept].unsqueeze(1)
        found = (same_start.unsqueeze(-1) & same_end).flatten(2).int().argmax(-1)  # [rows, beams]
        parents, picks = found // same_end.size(-1), found % same_end.size(-1)

        def extended(of_prefix: torch.Tensor, of_candidates: torch.Tensor) -> torch.Tensor:
            newest = of_candidates[kept.unsqueeze(1), parents, :, picks]  # [rows, beams, heads, head width]
            return torch.cat([follow(of_prefix, kept, parents), newest.unsqueeze(3)], dim=3)

        layers = zip(last.of_prefixes, last.of_candidates, strict=True)
        memory = [(extended(old[0], new[0]), extended(old[1], new[1])) for old, new in layers]
        return last.log_support[kept.unsqueeze(1), parents, picks], memory
