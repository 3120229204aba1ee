"""The one batched beam search, for every fuser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch

# Given the rows' places in the batch [rows], the prefixes [rows, beams, steps] and each prefix's candidate tokens
# [rows, beams, candidates], returns what to add to each candidate's log-probability, in the candidates' shape.
Rescorer = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]
# Given the same rows and prefixes, returns the best next tokens' scores and ids, each [rows, beams, candidates].
Extender = Callable[[torch.Tensor, torch.Tensor], tuple[torch.Tensor, torch.Tensor]]


class Decoder(Protocol):
    """A model's cached state for a batch of sources."""

    def step(self, prefixes: torch.Tensor) -> torch.Tensor:
        """Log-probabilities [rows, beams, vocabulary] of what follows [rows, beams, steps], one step on."""
        ...

    def keep(self, rows: torch.Tensor, parents: torch.Tensor) -> None:
        """Go on with `rows` [kept] only, each new beam continuing the one that `parents` [kept, beams] names."""
        ...


@dataclass(frozen=True)
class Search:
    end_id: int
    beams: int
    max_tokens: int
    length_penalty: float = 1.0  # higher ranks longer hypotheses first
    block_trigrams: bool = True
    banned_ids: Sequence[int] = ()
    rescore: Rescorer | None = None

    @property
    def candidates(self) -> int:
        """Tokens to weigh for each beam: enough to go on with even if `beams` of them end."""
        return 2 * self.beams


@dataclass(frozen=True)
class Hypothesis:
    ids: tuple[int, ...]  # without the end token
    score: float  # its total over its steps to the power of `length_penalty`
    is_finished: bool  # False if it was cut at `max_tokens`


def beam_search(decoder: Decoder, min_tokens: torch.Tensor, search: Search) -> list[list[Hypothesis]]:
    """The hypotheses of each row, best first. `min_tokens` [rows] is on the model's device."""

    def extend(rows: torch.Tensor, prefixes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        is_too_short = prefixes.size(-1) < min_tokens[rows]
        log_probs = _constrained(decoder.step(prefixes).float(), prefixes, is_too_short, search)
        scores, tokens = log_probs.topk(min(search.candidates, log_probs.size(-1)))
        return scores if search.rescore is None else scores + search.rescore(rows, prefixes, tokens), tokens

    return search_among(extend, decoder.keep, torch.arange(len(min_tokens), device=min_tokens.device), search)


@torch.inference_mode()
def search_among(
    extend: Extender, keep: Callable[[torch.Tensor, torch.Tensor], None], rows: torch.Tensor, search: Search
) -> list[list[Hypothesis]]:
    """For a model that finds its own best tokens. A row leaves the batch once `beams` of its hypotheses have ended."""
    device = rows.device
    # One beam at first: copies of the empty prefix would fill the search with one hypothesis.
    prefixes = torch.zeros(len(rows), 1, 0, dtype=torch.long, device=device)
    totals = torch.zeros(len(rows), 1, device=device)
    results: list[list[Hypothesis]] = [[] for _ in rows]

    for length in range(search.max_tokens + 1):
        scores, tokens = extend(rows, prefixes)
        scores, order = (totals.unsqueeze(-1) + scores).flatten(1).sort(descending=True, stable=True)
        parents, tokens = order // tokens.size(-1), tokens.flatten(1).gather(1, order)  # [rows, beams * candidates]

        ends = tokens == search.end_id
        steps = (length + 1) ** search.length_penalty
        at, rank = (ends & scores.isfinite())[:, : search.beams].nonzero(as_tuple=True)
        ended = rows[at].tolist(), prefixes[at, parents[at, rank]].tolist(), scores[at, rank].tolist()
        for row, ids, total in zip(*ended, strict=True):
            results[row].append(Hypothesis(tuple(ids), total / steps, True))

        if length == search.max_tokens:
            for row, beams, beam_totals in zip(rows.tolist(), prefixes.tolist(), totals.tolist(), strict=True):
                results[row] = results[row] or [Hypothesis(tuple(beams[0]), beam_totals[0] / steps, False)]
            break
        kept = torch.tensor([len(results[row]) < search.beams for row in rows.tolist()], device=device).nonzero()[:, 0]
        if not len(kept):
            break
        going_on = ends[kept].int().sort(stable=True).indices[:, : search.beams]
        totals = scores.masked_fill(ends, -torch.inf)[kept].gather(1, going_on)
        parents, tokens = parents[kept].gather(1, going_on), tokens[kept].gather(1, going_on)
        prefixes = torch.cat([follow(prefixes, kept, parents), tokens.unsqueeze(-1)], dim=-1)
        rows = rows[kept]
        keep(kept, parents)
    return [sorted(found, key=lambda hypothesis: -hypothesis.score)[: search.beams] for found in results]


def follow(state: torch.Tensor, rows: torch.Tensor, parents: torch.Tensor) -> torch.Tensor:
    """Reorder a state of shape [rows, beams, ...] as `Decoder.keep` asks."""
    return state[rows.unsqueeze(1), parents]


def _constrained(
    log_probs: torch.Tensor, prefixes: torch.Tensor, is_too_short: torch.Tensor, search: Search
) -> torch.Tensor:
    log_probs[..., list(search.banned_ids)] = -torch.inf
    log_probs[is_too_short, :, search.end_id] = -torch.inf
    if search.block_trigrams and prefixes.size(-1) >= 3:
        trigrams = prefixes.unfold(-1, 3, 1)  # [rows, beams, trigrams, 3]
        would_repeat = (trigrams[..., :2] == prefixes[..., None, -2:]).all(-1)
        row, beam, _ = would_repeat.nonzero(as_tuple=True)
        log_probs[row, beam, trigrams[..., 2][would_repeat]] = -torch.inf
    return log_probs
