"""A summary in the making.

A rewrite's length is known only once it is written, so a draft works in rounds: it picks what should fit,
is told what was written, and picks again for the room that is left.
"""

import math
import re
from bisect import bisect, insort
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from spacy_fusion.records import Candidate, Notice, Sentence, SummarySentence, verbatim
from spacy_fusion.select.budget import Budget
from spacy_fusion.select.context import LOOK_BACK, Context, Line, as_written
from spacy_fusion.select.mmr import MarginalQueue, repeats
from spacy_fusion.select.pool import Pool
from spacy_fusion.select.similarity import Similarity
from spacy_fusion.words import content_stems, count_words, fact_terms, tidy

_MIN_REWRITE_WORDS = 6
# After this many candidates that did not fit, the rest are not worth the room.
_MAX_MISSES = 5
_LOOK_AHEAD = 4  # lines whose pronouns a new line could capture


@dataclass(frozen=True)
class Pick:
    candidate: Candidate
    max_words: int | None
    rewrite: bool
    gist: frozenset[str] = frozenset()  # stems without which a rewrite is of no use


class Draft:
    def __init__(
        self, documents: Sequence[Sequence[Sentence]], pool: Pool, budget: Budget, *, rewrite: bool, keeps_all: bool
    ) -> None:
        sentences = {sentence for candidate in pool.candidates for sentence in candidate.sentences}
        self.notices: list[Notice] = []
        self._pool = pool
        self._budget = budget
        self._rewrite = rewrite
        self._keeps_all = keeps_all
        self._context = Context(documents)
        self._similarity = Similarity(sorted(sentences, key=self._place))
        self._scores = {one.sentences[0]: one.score for one in pool.candidates if len(one.sentences) == 1}
        self._most_stems = max((len(sentence.stems) for sentence in self._scores), default=0)
        self._written: dict[Line, SummarySentence] = {}
        self._lines: list[Line] = []  # those written, in the summary's order
        self._facts: list[frozenset[str]] = []
        self._words = 0
        self._tried: set[Candidate] = set()
        self._misses = 0

    def next_picks(self) -> list[Pick]:
        """What to write next; empty once the summary is done."""
        picks = self._plan()
        if not picks and not self._written and self._scores:
            return self._last_resort()
        return picks

    def accept(self, pick: Pick, written: SummarySentence) -> None:
        sentences, stems = pick.candidate.sentences, content_stems(written.text)
        if len(sentences) > 1 and not (written.method == "fused" and pick.gist <= stems):
            return  # its sentences still compete alone
        if not pick.gist <= stems and sentences[0].word_count <= self._room():
            written = verbatim(sentences[0], "the rewrite leaves out what the query asks about")
        drawn_on = tuple(sentence for sentence in sentences if sentence.source in written.sources)
        if (line := self._fitted(Line(written.text, drawn_on), self._lines)) is None:
            return
        facts = fact_terms(line.text)
        may_repeat = self._pool.redundancy_weight > 0 and sentences[0] not in self._pool.rivals
        if count_words(line.text) > self._room():
            self._misses += 1
        elif not (may_repeat and any(repeats(facts, old) for old in self._facts)):
            self._write(line, as_written(line, written))

    def sentences(self) -> tuple[SummarySentence, ...]:
        return tuple(self._written[line] for line in self._lines)

    def _write(self, line: Line, written: SummarySentence) -> None:
        self._written[line] = written
        insort(self._lines, line, key=self._line_place)
        self._facts.append(fact_terms(written.text))
        self._words += count_words(written.text)

    def _place(self, sentence: Sentence) -> int:
        return self._pool.places.get(sentence, sentence.start)

    def _line_place(self, line: Line) -> int:
        return self._place(next(one for one in line.sentences if not self._pool.places or one in self._pool.places))

    def _fitted(self, line: Line, others: Sequence[Line]) -> Line | None:
        """The line, mended if it must be and may be, so that the summary still reads alone. `others` are in order."""
        if not self._pool.redundancy_weight:
            return line
        at = bisect(others, self._line_place(line), key=self._line_place)
        before, after = others[max(0, at - LOOK_BACK) : at], others[at : at + _LOOK_AHEAD]
        cited = {sentence for other in [*before, *after] for sentence in other.sentences}

        def reads_alone(option: Line) -> bool:
            lines = [*before, option, *after]
            checked = (at for at in range(len(before), len(lines)) if not self._is_essential(lines[at]))
            return not any(self._context.leans(lines[at], lines[:at]) for at in {len(before), *checked})

        may_mend = self._rewrite and line.sentences[0] not in self._pool.kept_whole
        options = chain([line], self._context.mends(line) if may_mend else ())
        fitting = (one for one in options if cited.isdisjoint(one.sentences) and reads_alone(one))
        return next(fitting, line if self._is_essential(line) and cited.isdisjoint(line.sentences) else None)

    def _is_essential(self, line: Line) -> bool:
        return line.sentences[0] in self._pool.essential

    def _gist(self, candidate: Candidate) -> frozenset[str]:
        """A fusion that keeps only the subject of its better sentence has lost the news."""
        asked = self._pool.focus & frozenset().union(*(sentence.stems for sentence in candidate.sentences))
        if len(candidate.sentences) == 1:
            return asked
        return asked | max(candidate.sentences, key=lambda sentence: self._scores.get(sentence, 0)).mentions.predicate

    def _is_scrap(self, sentence: Sentence) -> bool:
        """A sentence such as "Thanks." fits any budget and tells nothing, unless the text has no more to tell."""
        return len(sentence.stems) < 2 <= self._most_stems

    def _room(self) -> float:
        return self._budget.words - self._words

    def _is_rewritten(self, candidate: Candidate, room: float) -> bool:
        first, *others = candidate.sentences
        if not self._rewrite or room < _MIN_REWRITE_WORDS or first.is_run_on or first in self._pool.kept_whole:
            return False
        return bool(others) or (first.word_count > min(room, self._pool.lengths.short) and not self._keeps_all)

    def _plan(self) -> list[Pick]:
        slots, room = self._budget.sentences - len(self._written), self._room()
        cited = [sentence for line in self._lines for sentence in line.sentences]
        untried = (candidate for candidate in self._pool.candidates if candidate not in self._tried)
        queue = MarginalQueue(untried, cited, self._pool.redundancy_weight, self._similarity, self._pool.rivals)
        # Someone who asks for three sentences of three should get three, not a pair and a singleton.
        spare = len(self._scores.keys() - cited) - (slots if math.isfinite(slots) else 0)

        picks: list[Pick] = []
        planned = list(self._lines)
        while len(picks) < slots and room > 0 and self._misses < _MAX_MISSES and (candidate := queue.pop()):
            is_pair = len(candidate.sentences) > 1
            takes_two = is_pair and all(sentence in self._scores for sentence in candidate.sentences)
            if takes_two and spare < 1:
                continue
            text = " ".join(sentence.text for sentence in candidate.sentences)
            if (line := self._fitted(Line(text, candidate.sentences), planned)) is None:
                continue  # it stays untried, since a later round may have what it leans on
            length = sum(sentence.word_count for sentence in candidate.sentences)
            rewrite = self._is_rewritten(candidate, room)
            expected = min(length, self._pool.lengths.typical) if rewrite and not self._keeps_all else length
            if expected > room and picks:
                break  # the next round knows the real room
            self._tried.add(candidate)
            is_filler = self._misses > 0 and self._is_scrap(candidate.sentences[0])
            if not rewrite and (is_pair or length > room or is_filler):
                self._misses += 1
                continue
            limit = room if self._keeps_all else min(room, self._pool.lengths.preferred)
            picks.append(Pick(candidate, int(limit) if math.isfinite(limit) else None, rewrite, self._gist(candidate)))
            insort(planned, line, key=self._line_place)
            queue.choose(line.sentences)
            room -= expected
            spare -= takes_two
        return picks

    def _last_resort(self) -> list[Pick]:
        """None of the best candidates fits. Real text never gets an empty summary."""
        ranked = sorted(self._scores, key=lambda sentence: -self._scores[sentence])
        best = ranked[0]
        fitting = (one for one in ranked if one.word_count <= self._budget.words and not self._is_scrap(one))
        if whole := next(fitting, None):
            self._write(Line(whole.text, (whole,)), verbatim(whole))
        elif self._budget.ratio_words < self._budget.max_words:
            self.notices.append(Notice("over-ratio", "No sentence is short enough for the ratio; one is given anyway."))
            self._budget = replace(self._budget, sentences=1, ratio_words=math.inf)
            self._tried.clear()
            self._misses = 0
            return self.next_picks()
        elif best.word_count <= self._budget.max_words:
            self._write(Line(best.text, (best,)), verbatim(best))
        else:
            limit = int(self._budget.max_words)
            self.notices.append(Notice("truncated", f"No sentence fits in {limit} words, so the best one was cut."))
            self._write(Line(best.text, (best,)), _cut(best, limit))
        return []


def _cut(sentence: Sentence, limit: int) -> SummarySentence:
    visible = (chunk for chunk in re.finditer(r"\S+", sentence.visible) if tidy(chunk[0]))
    *_, last = islice(visible, limit)
    kept = sentence.original[: last.end()]
    source = replace(sentence.source, end=sentence.start + len(kept), text=kept)
    return SummarySentence(tidy(sentence.visible[: last.end()]).rstrip(" ,;:") + "…", "compressed", (source,))
