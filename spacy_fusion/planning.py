"""From a job to its drafts: one for a document, one for each section, or one for several documents merged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from spacy_fusion.errors import ModelError
from spacy_fusion.jobs import SummaryJob
from spacy_fusion.loader import Loader
from spacy_fusion.merge.digest import Digest
from spacy_fusion.merge.stories import Report
from spacy_fusion.merge.worth import REDUNDANCY_WEIGHT
from spacy_fusion.models.bag import BagOfWords
from spacy_fusion.notices import empty_notice, reading_notices, unrewritable_notice
from spacy_fusion.passages import read_document
from spacy_fusion.protocols import Encoder
from spacy_fusion.records import Notice, Section, Sentence, Summary
from spacy_fusion.select.budget import Budget
from spacy_fusion.select.draft import Draft
from spacy_fusion.select.pool import Lengths, Pool, without_asides, without_scraps, without_titles
from spacy_fusion.select.query import focused, relevance
from spacy_fusion.settings import Settings
from spacy_fusion.verify.relation import MIN_CONTRADICTION
from spacy_fusion.words import content_stems

_ESSENTIAL = 0.8  # of the best match to a query
_MERGED = Lengths(short=40, typical=32, preferred=50)  # a merge picks among wordings, so it seldom needs to cut one


class Plan:
    def __init__(self, job: SummaryJob, settings: Settings, loader: Loader) -> None:
        self._job = job
        self._settings = settings
        self._loader = loader
        self._selector = loader.selector(settings)
        self.passages = {document.id: read_document(document, loader) for document in job.documents}
        self._documents = [passage.sentences for passage in self.passages.values() if passage.sentences]
        self._notices = [] if job.documents else [empty_notice("The list of documents", "")]
        self._unrewritable: set[Sentence] = set()
        self._take_notice()
        self._relevance = self._find_relevance()
        self._digest: Digest | None = None
        self.drafts: dict[Draft, Section | None] = dict(self._make_drafts())

    def summary(self) -> Summary:
        """Once every draft is done."""
        sentences = tuple(
            sentence if section is None else replace(sentence, section=section.title)
            for draft, section in self.drafts.items()
            for sentence in draft.sentences()
        )
        notices = tuple(dict.fromkeys([*self._notices, *(one for draft in self.drafts for one in draft.notices)]))
        if self._digest is None:
            return Summary(self._job.id, sentences, notices)
        return Summary(self._job.id, self._digest.cited(sentences), notices, conflicts=self._digest.conflicts())

    def _take_notice(self) -> None:
        for document in self._job.documents:
            name = "The text" if len(self._job.documents) == 1 else f"Document {document.id}"
            sentences = self.passages[document.id].sentences
            self._notices += reading_notices(name, document.text, sentences)
            if notice := unrewritable_notice(name, [sentence.text for sentence in sentences]):
                self._notices.append(notice)
                self._unrewritable.update(sentences)

    def _find_relevance(self) -> dict[Sentence, float]:
        """Empty with no query, or no match."""
        if self._settings.query is None or not self._documents:
            return {}
        in_order = sorted(self._documents, key=lambda sentences: [sentence.text for sentence in sentences])
        body = [sentence for sentences in in_order for sentence in without_scraps(without_titles(sentences))]
        if not (found := relevance(self._settings.query, body, self._encoder)):
            self._notices.append(Notice("no-match", "Nothing matches the query, so this is a general summary."))
        return found

    def _make_drafts(self) -> Iterator[tuple[Draft, Section | None]]:
        if len(self._documents) > 1:
            if self._settings.per_section:
                self._notices.append(Notice("no-sections", "A merge has no sections, so per_section was not applied."))
            everything = [sentence for sentences in self._documents for sentence in sentences]
            yield self._draft(self._merged_pool(), self._budget(everything)), None
        elif self._documents and self._settings.per_section:
            body = without_titles(self._documents[0])
            if not any(sentence.section.title for sentence in body):
                self._notices.append(Notice("no-sections", "The text has no headings, so it is one section."))
            for section, grouped in groupby(body, key=lambda sentence: sentence.section):
                budget = self._budget(sentences := list(grouped))
                yield self._draft(self._pool(sentences, budget), budget), section
        elif self._documents:
            budget = self._budget(self._documents[0])
            yield self._draft(self._pool(without_titles(self._documents[0]), budget), budget), None

    def _budget(self, sentences: Sequence[Sentence]) -> Budget:
        return Budget.of(self._settings, sum(sentence.word_count for sentence in sentences))

    def _draft(self, pool: Pool, budget: Budget) -> Draft:
        if self._relevance:
            essential = {
                sentence
                for candidate in pool.candidates
                for sentence in candidate.sentences
                if self._relevance[sentence] >= _ESSENTIAL and not sentence.is_speech
            }
            candidates = [focused(candidate, self._relevance) for candidate in pool.candidates]
            focus = content_stems(self._settings.query or "")
            pool = replace(pool, candidates=candidates, essential=essential | set(pool.essential), focus=focus)
        return Draft(self._documents, pool, budget, rewrite=self._settings.rewrite, keeps_all=self._settings.keeps_all)

    def _pool(self, sentences: Sequence[Sentence], budget: Budget) -> Pool:
        if self._relevance:
            sentences = [sentence for sentence in sentences if sentence in self._relevance]
        wanted = set(sentences if self._relevance else without_asides(sentences))
        pairs = self._settings.rewrite and not self._unrewritable
        ranked = self._selector.rank(sentences, expected=budget.expected_sentences, pairs=pairs) if sentences else []
        candidates = [candidate for candidate in ranked if wanted.issuperset(candidate.sentences)]
        return Pool(candidates, self._selector.redundancy_weight, kept_whole=self._unrewritable)

    def _merged_pool(self) -> Pool:
        self._digest = digest = Digest(list(map(self._report, self._documents)), self._contradicts)
        if len(digest.stories) > 1:
            told = sorted(sorted(report.sentences[0].doc for report in story) for story in digest.stories)
            message = f"The documents tell {len(told)} stories, kept apart: {'; '.join(map(', '.join, told))}."
            self._notices.append(Notice("unrelated-documents", message))
        if self._relevance:
            for members in digest.members():
                if best := max(self._relevance.get(member, 0.0) for member in members):
                    self._relevance.update(dict.fromkeys(members, best))
        candidates = [
            candidate
            for candidate in digest.candidates(self._unrewritable)
            if (self._settings.rewrite or len(candidate.sentences) == 1)
            and (not self._relevance or candidate.sentences[0] in self._relevance)
        ]
        kept_whole = self._unrewritable | digest.rivals.keys()
        weight = REDUNDANCY_WEIGHT if self._selector.redundancy_weight else 0.0
        return Pool(candidates, weight, digest.places, kept_whole, rivals=digest.rivals, lengths=_MERGED)

    def _report(self, document: Sequence[Sentence]) -> Report:
        body = without_titles(document)
        scores = {one.sentences[0]: one.score for one in self._selector.rank(body, expected=1, pairs=False)}
        wanted = set(without_asides(body))
        sentences = [sentence for sentence in body if sentence in wanted or sentence in self._relevance]
        vectors = self._encoder.vectors([sentence.text for sentence in sentences])
        return Report(sentences, vectors, [max(scores.get(sentence, 0.0), 1e-3) for sentence in sentences])

    @cached_property
    def _encoder(self) -> Encoder:
        try:
            if (encoder := self._loader.encoder(self._settings.device, self._settings.precision)) is not None:
                return encoder
        except ModelError:
            if not self._loader.is_saved_pipeline:
                raise
        self._notices.append(Notice("words-only", "The saved pipeline has no encoder, so only words are compared."))
        return BagOfWords()

    def _contradicts(self, first: str, second: str) -> bool | None:
        has_models = self._settings.check and not isinstance(self._encoder, BagOfWords)
        model = self._loader.entailment(self._settings.device, self._settings.precision) if has_models else None
        return None if model is None else model.judge(first, second).contradiction >= MIN_CONTRADICTION
