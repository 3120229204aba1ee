"""A summary in the making.

A rewrite's length is known only once it is written, so a draft works in rounds: it picks what should fit,
is told what was written, and picks again for the room that is left.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from spacy_fusion.protocols import Selector
from spacy_fusion.records import Candidate, Notice, Sentence, SummarySentence, verbatim
from spacy_fusion.select.budget import TYPICAL_REWRITE_WORDS, Budget
from spacy_fusion.select.context import Context, Line, as_written, is_byline_or_caption
from spacy_fusion.select.mmr import MarginalQueue, repeats
from spacy_fusion.select.similarity import Similarity
from spacy_fusion.words import content_stems, count_words, fact_terms, tidy

# A sentence this short has nothing to spare.
_SHORT_SENTENCE_WORDS = 14
_MIN_REWRITE_WORDS = 6
# A concise summary prefers a rewrite this short. With no limit, two whole sentences joined by "and" often win.
PREFERRED_REWRITE_WORDS = 26
# After this many candidates that did not fit, the rest are not worth the room.
_MAX_MISSES = 5
_MOSTLY = 2 / 3


@dataclass(frozen=True)
class Pick:
    candidate: Candidate
    max_words: int | None
    rewrite: bool
    gist: frozenset[str] = frozenset()  # stems without which a fusion is of no use


class Draft:
    def __init__(
        self,
        documents: Sequence[Sequence[Sentence]],
        selector: Selector,
        budget: Budget,
        *,
        rewrite: bool,
        keeps_all: bool = False,
    ) -> None:
        sentences = [sentence for document in documents for sentence in document]
        self.notices: list[Notice] = []
        self._budget = budget
        self._rewrite = rewrite
        self._keeps_all = keeps_all
        self._context = Context(documents)
        self._weight = selector.redundancy_weight
        self._similarity = Similarity(sentences)
        self._by_source = {sentence.source: sentence for sentence in sentences}
        self._document_order = {sentence.doc: position for position, sentence in enumerate(sentences)}
        self._candidates = _without_headings([
            candidate
            for document in filter(None, documents)
            for candidate in selector.rank(document, expected=budget.expected_sentences, pairs=rewrite)
        ])  # fmt: skip
        self._scores = {one.sentences[0]: one.score for one in self._candidates if len(one.sentences) == 1}
        self._written: list[SummarySentence] = []
        self._tried: set[Candidate] = set()
        self._misses = 0

    def next_picks(self) -> list[Pick]:
        """What to write next; empty once the summary is done."""
        picks = self._plan()
        if not picks and not self._written and self._scores:
            return self._last_resort()
        return picks

    def accept(self, pick: Pick, written: SummarySentence) -> None:
        if len(pick.candidate.sentences) > 1 and not (
            written.method == "fused" and pick.gist <= content_stems(written.text)
        ):
            return  # its sentences still compete alone
        if (line := self._fitted(self._line(written), [])) is None:
            return
        written = as_written(line, written)
        facts = fact_terms(written.text)
        is_repeat = self._weight > 0 and any(repeats(facts, fact_terms(old.text)) for old in self._written)
        if count_words(written.text) > self._room():
            self._misses += 1
        elif not is_repeat:
            self._written.append(written)

    def sentences(self) -> tuple[SummarySentence, ...]:
        def place(sentence: SummarySentence) -> tuple[int, int]:
            return self._document_order[sentence.sources[0].doc], sentence.sources[0].start

        return tuple(sorted(self._written, key=place))

    def _line(self, written: SummarySentence) -> Line:
        return Line(written.text, tuple(self._by_source[source] for source in written.sources))

    def _fitted(self, line: Line, planned: Sequence[Line]) -> Line | None:
        """The line, mended if it must be and may be, so that the summary still reads alone."""
        if not self._weight:
            return line
        others = [*map(self._line, self._written), *planned]
        cited = {sentence for other in others for sentence in other.sentences}
        options = [line, *(self._context.mends(line) if self._rewrite else ())]
        fresh = (one for one in options if cited.isdisjoint(one.sentences))
        return next((one for one in fresh if self._context.reads_alone([*others, one])), None)

    def _gist(self, candidate: Candidate) -> frozenset[str]:
        """A fusion that keeps only the subject of its better sentence has lost the news."""
        return max(candidate.sentences, key=lambda sentence: self._scores.get(sentence, 0)).mentions.predicate

    def _is_scrap(self, sentence: Sentence) -> bool:
        """A sentence such as "Thanks." fits any budget and tells nothing, unless the text has no more to tell."""
        return len(sentence.stems) < 2 <= max(len(other.stems) for other in self._scores)

    def _room(self) -> float:
        return self._budget.words - sum(count_words(sentence.text) for sentence in self._written)

    def _plan(self) -> list[Pick]:
        cited = [self._by_source[source] for sentence in self._written for source in sentence.sources]
        untried = (candidate for candidate in self._candidates if candidate not in self._tried)
        queue = MarginalQueue(untried, cited, self._weight, self._similarity)
        slots, room = self._budget.sentences - len(self._written), self._room()
        # Someone who asks for three sentences of three should get three, not a pair and a singleton.
        spare = len(self._scores) - len(cited) - (slots if math.isfinite(slots) else 0)

        picks: list[Pick] = []
        planned: list[Line] = []
        while len(picks) < slots and room > 0 and self._misses < _MAX_MISSES and (candidate := queue.pop()):
            is_pair = len(candidate.sentences) > 1
            if is_pair and spare < 1:
                continue
            text = " ".join(sentence.text for sentence in candidate.sentences)
            if (line := self._fitted(Line(text, candidate.sentences), planned)) is None:
                continue  # it stays untried, since a later round may have what it leans on
            length = sum(sentence.word_count for sentence in candidate.sentences)
            rewrite = self._rewrite and room >= _MIN_REWRITE_WORDS and not candidate.sentences[0].is_run_on
            rewrite = rewrite and (is_pair or (length > min(room, _SHORT_SENTENCE_WORDS) and not self._keeps_all))
            expected = min(length, TYPICAL_REWRITE_WORDS) if rewrite and not self._keeps_all else length
            if expected > room and picks:
                break  # the next round knows the real room
            self._tried.add(candidate)
            is_filler = self._misses > 0 and self._is_scrap(candidate.sentences[0])
            if not rewrite and (is_pair or length > room or is_filler):
                self._misses += 1
                continue
            gist = self._gist(candidate) if is_pair else frozenset()
            limit = room if self._keeps_all else min(room, PREFERRED_REWRITE_WORDS)
            picks.append(Pick(candidate, int(limit) if math.isfinite(limit) else None, rewrite, gist))
            planned.append(line)
            queue.choose(line.sentences)
            room -= expected
            spare -= is_pair
        return picks

    def _last_resort(self) -> list[Pick]:
        """None of the best candidates fits. Real text never gets an empty summary."""
        ranked = sorted(self._scores, key=lambda sentence: -self._scores[sentence])
        fitting = (one for one in ranked if one.word_count <= self._budget.words and not self._is_scrap(one))
        if whole := next(fitting, None):
            self._written.append(verbatim(whole))
        elif self._budget.ratio_words < self._budget.max_words:
            self.notices.append(Notice("over-ratio", "No sentence is short enough for the ratio; one is given anyway."))
            self._budget = replace(self._budget, sentences=1, ratio_words=math.inf)
            self._tried.clear()
            self._misses = 0
            return self.next_picks()
        elif ranked[0].word_count <= self._budget.max_words:
            self._written.append(verbatim(ranked[0]))
        else:
            limit = int(self._budget.max_words)
            self.notices.append(Notice("truncated", f"No sentence fits in {limit} words, so the best one was cut."))
            self._written.append(_cut(ranked[0], limit))
        return []


def _without_headings(candidates: list[Candidate]) -> list[Candidate]:
    """Headings, bylines and captions are left out, unless the text is mostly such lines, as a list of notes is."""

    def is_aside(sentence: Sentence) -> bool:
        return sentence.is_heading or is_byline_or_caption(sentence)

    singletons = [candidate.sentences[0] for candidate in candidates if len(candidate.sentences) == 1]
    heading_words = sum(sentence.word_count for sentence in singletons if is_aside(sentence))
    if heading_words > _MOSTLY * sum(sentence.word_count for sentence in singletons):
        return candidates
    return [candidate for candidate in candidates if not any(map(is_aside, candidate.sentences))]


def _cut(sentence: Sentence, limit: int) -> SummarySentence:
    visible = (chunk for chunk in re.finditer(r"\S+", sentence.original) if tidy(chunk[0]))
    *_, last = islice(visible, limit)
    kept = sentence.original[: last.end()]
    source = replace(sentence.source, end=sentence.start + len(kept), text=kept)
    return SummarySentence(tidy(kept).rstrip(" ,;:") + "…", "compressed", (source,))
