"""The default family of fusers, whatever runs the model: asking with control tags, and ranking what comes back."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path

from spacy_fusion.fuse.batching import length_cap_defect, propose_in_batches
from spacy_fusion.fuse.manifest import Decoding
from spacy_fusion.fuse.prompt import SHARE_LIMITS, Controls, Share, encode_prompt, share_for
from spacy_fusion.fuse.ranking import Entry, by_completeness, by_merit
from spacy_fusion.fuse.search import Hypothesis, Search
from spacy_fusion.models.pieces import Pieces
from spacy_fusion.records import Proposal, Request
from spacy_fusion.words import content_stems, count_words, exclusive_stems, straighten_quotes, tidy

# About this share of a sentence's words are content words from one source alone.
_CONTENT_SHARE = 0.55
_DETERMINERS = ("The", "A", "An", "This")
_SENTENCE_BREAK = re.compile(
    r"[^\s.]{4}[.!?][\"']? [\"']?\w|(?:\d|\b[a-z]{2,3})\. [A-Z]|[^\W\d]{3}[.!?][\"']?[^\W\d]{2}"
)


class PromptedFuser(ABC):
    def __init__(self, pieces: Pieces, decoding: Decoding) -> None:
        self.pieces = pieces
        self.decoding = decoding

    @abstractmethod
    def save(self, folder: Path) -> None: ...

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
        prompts = [encode_prompt(self.pieces, requests[at].sources, controls) for at, controls in asked]

        def generate(batch: Sequence[int]) -> list[list[Proposal]]:
            generated = zip(batch, self._generate([prompts[index] for index in batch]), strict=True)
            return [self._proposals(beams, requests[asked[index][0]]) for index, beams in generated]

        window = self.decoding.max_source_tokens
        written = propose_in_batches(
            [len(prompt) for prompt in prompts],
            generate,
            window=window,
            batch_size=batch_size * (1 + len(self.decoding.other_shares)),
            max_tokens=self._max_batch_tokens,
            lanes=self._lanes,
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

    @property
    def search(self) -> Search:
        return Search(
            end_id=self.pieces.end_id,
            beams=self.decoding.beams,
            max_tokens=self.decoding.max_target_tokens - 1,  # the end token is one
            length_penalty=self.decoding.length_penalty,
            block_trigrams=False,  # it would garble a name that comes twice
        )

    @property
    @abstractmethod
    def _max_batch_tokens(self) -> float:
        """With padding."""

    @property
    def _lanes(self) -> int:
        """How many batches may run at once."""
        return 1

    @abstractmethod
    def _generate(self, prompts: list[list[int]]) -> list[list[Hypothesis]]:
        """`prompts` are in order of length."""

    def _proposals(self, beams: Sequence[Hypothesis], request: Request) -> list[Proposal]:
        """A beam may end before its first word. If no other has ended, they all ran into the cap."""
        finished = (self._proposal(beam, request) for beam in beams if beam.is_finished)
        cut = Proposal("", length_cap_defect(self.decoding.max_target_tokens))
        return [proposal for proposal in finished if proposal.text] or [cut]

    def _proposal(self, hypothesis: Hypothesis, request: Request) -> Proposal:
        ids = list(hypothesis.ids)
        text = tidy(self.pieces.decode(ids))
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
