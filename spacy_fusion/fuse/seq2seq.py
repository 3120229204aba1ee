"""The default family of fusers: a pretrained encoder-decoder, prompted with control tags."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import DynamicCache, EncoderDecoderCache, PreTrainedModel, PreTrainedTokenizerBase

from spacy_fusion.fuse.batching import length_cap_defect, padded, propose_in_batches
from spacy_fusion.fuse.manifest import Decoding, Seq2SeqManifest
from spacy_fusion.fuse.prompt import SHARE_LIMITS, Controls, Share, encode_prompt, share_for
from spacy_fusion.fuse.ranking import Entry, by_completeness, by_merit
from spacy_fusion.fuse.search import Hypothesis, Search, beam_search
from spacy_fusion.models.folder import save_whole_model
from spacy_fusion.models.linear import use_onednn
from spacy_fusion.records import Proposal, Request
from spacy_fusion.words import content_stems, count_words, exclusive_stems, straighten_quotes, tidy

# About this share of a sentence's words are content words from one source alone.
_CONTENT_SHARE = 0.55
_DETERMINERS = ("The", "A", "An", "This")
_SENTENCE_BREAK = re.compile(
    r"[^\s.]{4}[.!?][\"']? [\"']?\w|(?:\d|\b[a-z]{2,3})\. [A-Z]|[^\W\d]{3}[.!?][\"']?[^\W\d]{2}"
)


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


class Seq2SeqFuser:
    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, decoding: Decoding) -> None:
        self.model = model.eval()
        use_onednn(model)
        self.tokenizer = tokenizer
        self.decoding = decoding

    def save(self, folder: Path) -> None:
        save_whole_model(folder, self.model, self.tokenizer, Seq2SeqManifest(decoding=self.decoding))

    @property
    def takes_grafts(self) -> bool:
        return self.decoding.grafts

    def propose(self, requests: Sequence[Request], *, batch_size: int) -> list[list[Proposal]]:
        gathered = zip(requests, self.gather(requests, batch_size=batch_size), strict=True)
        return [
            [*(self._with_terms(entry.text, request) for entry in self._ranked(entries, request)), *defective]
            for request, (entries, defective) in gathered
        ]

    def gather(self, requests: Sequence[Request], *, batch_size: int) -> list[tuple[list[Entry], list[Proposal]]]:
        """For each request, the candidates to rank, and what is of no use."""
        asked = [(at, controls) for at, request in enumerate(requests) for controls in self._controls(request)]
        prompts = [encode_prompt(self.tokenizer, requests[at].sources, controls) for at, controls in asked]

        def generate(batch: Sequence[int]) -> list[list[Proposal]]:
            generated = zip(batch, self._generate([prompts[index] for index in batch]), strict=True)
            return [self._proposals(beams, requests[asked[index][0]]) for index, beams in generated]

        window = self.decoding.max_source_tokens
        written = propose_in_batches(
            [len(prompt) for prompt in prompts],
            generate,
            window=window,
            batch_size=batch_size * (1 + len(self.decoding.other_shares)),
        )
        gathered: list[tuple[list[Entry], list[Proposal]]] = [([], []) for _ in requests]
        for (at, _), proposals in zip(asked, written, strict=True):
            entries, defective = gathered[at]
            entries += [Entry(one.text, one.score) for one in proposals if one.defect is None]
            defective += [one for one in proposals if one.defect is not None and one not in defective]
        fitting = {at for (at, _), prompt in zip(asked, prompts, strict=True) if len(prompt) <= window}
        for at in fitting:  # the parse of a longer run is not to be trusted
            gathered[at][0].extend(map(Entry, requests[at].grafts))
        return gathered

    def _with_terms(self, text: str, request: Request) -> Proposal:
        if text in request.grafts:
            return Proposal(text)
        where = self.decoding.plain_edits
        is_held = where == "always" or (where == "singles" and not _is_exact_fusion(text, request.sources))
        return Proposal(text, is_held_to_edits=is_held, min_support=self.decoding.min_support)

    def _ranked(self, entries: Sequence[Entry], request: Request) -> Iterable[Entry]:
        if len(request.sources) > 1 and self.takes_grafts and self._loses_nothing(request):
            entries = by_completeness(entries, request.sources)
        elif len(request.sources) > 1:
            entries = by_merit(entries, request.sources, self.decoding.ranking)
        return {entry.text: entry for entry in entries}.values()

    def _loses_nothing(self, request: Request) -> bool:
        length = sum(map(count_words, request.sources))
        return request.keeps_all or length <= self.decoding.keep_all_words * len(request.sources) / 2

    def _controls(self, request: Request) -> list[Controls]:
        decoding = self.decoding
        asked: list[tuple[Share, Share]] = [(decoding.group_share, decoding.group_share), *decoding.other_shares]
        if len(request.sources) == 1:
            asked = [(decoding.single_share, decoding.single_share)]
        # Joining whole sentences splices least, so it is also the second try for long ones.
        elif self._loses_nothing(request) != request.is_retry:
            asked = [("all", "all")]
        shares = dict.fromkeys(_shares(request, first, later) for first, later in asked)
        return [Controls(decoding.wording, decoding.tone, one) for one in shares]

    @torch.inference_mode()
    def _generate(self, prompts: list[list[int]]) -> list[list[Hypothesis]]:
        search = Search(
            end_id=self.tokenizer.eos_token_id,
            beams=self.decoding.beams,
            max_tokens=self.decoding.max_target_tokens - 1,  # the end token is one
            length_penalty=self.decoding.length_penalty,
            block_trigrams=False,  # it would garble a name that comes twice
        )
        decoder = _Seq2SeqDecoder(self.model, prompts, self.tokenizer.pad_token_id)
        return beam_search(decoder, torch.zeros(len(prompts), device=self.model.device), search)

    def _proposals(self, beams: Sequence[Hypothesis], request: Request) -> list[Proposal]:
        """A beam may end before its first word. If no other has ended, they all ran into the cap."""
        finished = (self._proposal(beam, request) for beam in beams if beam.is_finished)
        cut = Proposal("", length_cap_defect(self.decoding.max_target_tokens))
        return [proposal for proposal in finished if proposal.text] or [cut]

    def _proposal(self, hypothesis: Hypothesis, request: Request) -> Proposal:
        ids = list(hypothesis.ids)
        text = tidy(str(self.tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)))
        # A break that the sources have too is an abbreviation, or lies inside a quotation.
        known = straighten_quotes("\n".join(request.sources))
        if any(found not in known for found in _SENTENCE_BREAK.findall(text)):
            return Proposal(text, "the rewrite is more than one sentence")
        per_token = hypothesis.score * (len(ids) + 1) ** (self.decoding.length_penalty - 1)
        return Proposal(_well_closed(_well_opened(text, request.sources), request.sources), score=per_token)


def _is_exact_fusion(text: str, sources: Sequence[str]) -> bool:
    """It has two content words from each of two sources alone, and none of its own."""
    used = content_stems(text)
    drawn_on = sum(len(own & used) >= 2 for own in exclusive_stems(sources))
    return drawn_on > 1 and used <= content_stems(" ".join(sources))


def _shares(request: Request, first: Share, later: Share) -> tuple[Share, ...]:
    """Lowered to what each source has to give, and to what fits in the budget."""
    sources = request.sources
    most = length = sum(map(count_words, sources))
    if request.max_words is not None and request.max_words < length:
        most = max(2, int(_CONTENT_SHARE * request.max_words / len(sources)))
    wanted = [min(SHARE_LIMITS.get(share, length), most) for share in [first, *[later] * (len(sources) - 1)]]
    return tuple(
        share_for(min(count, len(own)), len(own)) for count, own in zip(wanted, exclusive_stems(sources), strict=True)
    )


def _well_opened(text: str, sources: Sequence[str]) -> str:
    """Restore the opening article that news highlights teach a model to drop, or else a capital."""
    opening = " ".join(text.split()[:2])
    for source in sources:
        determiner, _, rest = source.partition(" ")
        if opening and determiner in _DETERMINERS and rest.lower().startswith(opening.lower()):
            return f"{determiner} {rest[0]}{text[1:]}"
    first_word = text.partition(" ")[0]
    # "iPhone" and "µg" keep their case, and so does text typed without capitals.
    if first_word.isascii() and first_word.islower() and not all(source.islower() for source in sources):
        return text[0].upper() + text[1:]
    return text


def _well_closed(text: str, sources: Sequence[str]) -> str:
    """Highlights that end in a quotation mark have no full stop."""
    is_open = text.endswith(("'", '"')) and text.rstrip("'\"")[-1:].isalnum()
    return f"{text}." if is_open and any(source.rstrip("'\"’”").endswith(".") for source in sources) else text
