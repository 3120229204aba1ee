"""The order of the stages: read, annotate, select, fuse, verify. Every front end runs its jobs here."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

from spacy_fusion.annotate.passage import Passage
from spacy_fusion.errors import ModelError, OptionError, describe
from spacy_fusion.fuse.baselines import ConcatFuser, RandomFuser
from spacy_fusion.group import Group
from spacy_fusion.int8.lanes import in_lanes, lane_count
from spacy_fusion.jobs import FailedJob, FusionJob, Job, SummaryJob, too_long
from spacy_fusion.loader import Loader
from spacy_fusion.models.device import avoid_fork_hang, place
from spacy_fusion.notices import empty_notice, unrewritable_notice
from spacy_fusion.passages import gather, read_excerpt
from spacy_fusion.planning import Plan
from spacy_fusion.records import Notice, Proposal, Sentence, Summary, SummarySentence, verbatim
from spacy_fusion.select.draft import Draft, Pick
from spacy_fusion.settings import Settings
from spacy_fusion.verify.checks import Checks
from spacy_fusion.verify.choose import Refusal, checked, choose
from spacy_fusion.verify.retelling import as_retelling
from spacy_fusion.words import has_words

_FIRST_BATCH = 8
_BATCH_CHARACTERS = 1_000_000  # long documents gain nothing from company, and each takes memory

# A group, its checks, why it must not be fused, and what the fuser proposed.
Offer = tuple[Group, Checks | None, str | None, list[Proposal]]


class Engine:
    def __init__(self, settings: Settings, loader: Loader) -> None:
        self._settings = settings
        self._loader = loader

    def stream(self, jobs: Iterable[Job]) -> Iterator[Summary]:
        """A result for each job, lazily and in order."""
        for batch in self.batches(jobs):
            yield from self.run_each(batch)

    def batches(self, jobs: Iterable[Job]) -> Iterator[list[Job]]:
        """Large batches are quicker, but the first is small, so that results and mistakes show early."""
        batch: list[Job] = []
        size, characters = min(_FIRST_BATCH, self._settings.batch_size), 0
        for job in jobs:
            batch.append(job)
            characters += 0 if isinstance(job, FailedJob) else sum(map(len, job.texts.values()))
            if len(batch) == size or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, size, characters = [], self._settings.batch_size, 0
        if batch:
            yield batch

    def run_each(self, jobs: Sequence[Job]) -> list[Summary]:
        """As `run`, but a job that trips a library fails alone. A bad option or model would fail them all."""
        try:
            return self.run(jobs)
        except (ModelError, OptionError):
            raise
        except Exception as error:
            if os.environ.get("SPACY_FUSION_DEBUG"):
                raise
            if len(jobs) > 1:
                return [summary for job in jobs for summary in self.run_each([job])]
            cause = f"{type(error).__name__}: {describe(error)}"
            return [Summary(jobs[0].id, error=f"The text could not be processed ({cause}).")]

    def run(self, jobs: Sequence[Job]) -> list[Summary]:
        avoid_fork_hang()
        jobs = list(map(self._within_limit, jobs))
        summaries = iter(self._summarize([job for job in jobs if isinstance(job, SummaryJob)]))
        fusions = iter(self._fuse([job for job in jobs if isinstance(job, FusionJob)]))
        return [
            Summary(job.id, error=job.error)
            if isinstance(job, FailedJob)
            else replace(
                next(summaries if isinstance(job, SummaryJob) else fusions),
                documents=job.texts,
                includes_text=self._settings.include_text,
            )
            for job in jobs
        ]

    def _within_limit(self, job: Job) -> Job:
        texts, limit = {} if isinstance(job, FailedJob) else job.texts, self._settings.max_characters
        for name, text in texts.items():
            if len(text) > limit:
                return FailedJob(job.id, too_long("The text" if len(texts) == 1 else f"Document {name}", limit))
        return job

    def _summarize(self, jobs: Sequence[SummaryJob]) -> list[Summary]:
        plans = [Plan(job, self._settings, self._loader) for job in jobs]
        plan_of = {draft: plan for plan in plans for draft in plan.drafts}

        def group(draft: Draft, pick: Pick) -> Group:
            sentences = pick.candidate.sentences
            is_retelling = sentences[0].doc != sentences[-1].doc
            passage = gather(sentences, self._loader) if is_retelling else plan_of[draft].passages[sentences[0].doc]
            return Group(passage, sentences, pick.max_words, self._settings.keeps_all, pick.gist, is_retelling)

        unfinished = list(plan_of)
        while picks := [(draft, pick) for draft in unfinished for pick in draft.next_picks()]:
            rewrites = iter(self._rewrite([group(draft, pick) for draft, pick in picks if pick.rewrite]))
            for draft, pick in picks:
                first = pick.candidate.sentences[0]
                result = next(rewrites) if pick.rewrite else verbatim(first)
                draft.accept(pick, _kept(first, result) if isinstance(result, Refusal) else result)
            unfinished = list(dict.fromkeys(draft for draft, _ in picks))
        return [self._explained(plan.summary(), plan.passages.values()) for plan in plans]

    def _fuse(self, jobs: Sequence[FusionJob]) -> list[Summary]:
        passages = [read_excerpt(job.sentences, job.chains, self._loader, job.events) for job in jobs]
        groups = [
            Group(passage, passage.sentences, self._settings.max_words, self._settings.keeps_all)
            for passage in passages
        ]
        hindrances = [unrewritable_notice("The text", group.sources) for group in groups]
        # Blank sources can leave one sentence with nothing to fuse. A job of one asks for compression.
        are_rewritten = [
            self._settings.rewrite and hindrance is None and len(group.sentences) >= min(2, len(job.sentences))
            for job, group, hindrance in zip(jobs, groups, hindrances, strict=True)
        ]
        rewrites = iter(self._rewrite_twice(list(compress(groups, are_rewritten))))
        summaries = (
            _fusion_summary(job, group, next(rewrites) if rewrite else None, hindrance)
            for job, group, rewrite, hindrance in zip(jobs, groups, are_rewritten, hindrances, strict=True)
        )
        return [self._explained(summary, [passage]) for summary, passage in zip(summaries, passages, strict=True)]

    def _explained(self, summary: Summary, passages: Iterable[Passage]) -> Summary:
        """A sentence that no fuser saw still has its events."""
        if not self._settings.explain:
            return summary
        groups = {(one.doc, one.start): Group(passage, [one]) for passage in passages for one in passage.sentences}

        def explained(sentence: SummarySentence) -> SummarySentence:
            group = groups[sentence.sources[0].doc, sentence.sources[0].start]
            return replace(sentence, explanation=sentence.explanation or group.explanation())

        return replace(summary, sentences=tuple(map(explained, summary.sentences)))

    def _rewrite_twice(self, groups: Sequence[Group]) -> list[SummarySentence | Refusal]:
        """A summary can pick other sentences after a refusal. `fuse` cannot, so it asks again."""
        results = self._rewrite(groups)
        refused = [at for at, result in enumerate(results) if isinstance(result, Refusal) and not result.is_final]
        for index, result in zip(refused, self._rewrite([groups[at] for at in refused], is_retry=True), strict=True):
            if isinstance(result, SummarySentence) and result.method == "fused":
                results[index] = result
        return results

    def _rewrite(self, groups: Sequence[Group], *, is_retry: bool = False) -> list[SummarySentence | Refusal]:
        if not groups:
            return []
        fuser = self._loader.fuser(self._settings)
        checks = list(map(self._checks, groups))
        is_baseline = isinstance(fuser, ConcatFuser | RandomFuser)  # they leave each source as it is
        obstacles = [None if one is None or is_baseline else one.obstacle() for one in checks]
        requests = [
            replace(group.request(fuser), is_retry=is_retry)
            for group, obstacle in zip(groups, obstacles, strict=True)
            if obstacle is None
        ]
        proposals = iter(fuser.propose(requests, batch_size=self._settings.batch_size))
        proposed = [[] if obstacle else next(proposals) for obstacle in obstacles]
        return self._choose(list(zip(groups, checks, obstacles, proposed, strict=True)))

    def _choose(self, offers: Sequence[Offer]) -> list[SummarySentence | Refusal]:
        """In int8 the entailment model takes one core, and leaves the others to the rules."""
        settings = self._settings
        # An explanation fills caches that the groups of a document share.
        has_lanes = settings.check and not settings.explain and place(settings.device, settings.precision).is_int8
        return in_lanes(lambda offer: self._chosen(*offer), offers, lane_count() if has_lanes else 1)

    def _chosen(
        self, group: Group, checks: Checks | None, obstacle: str | None, proposed: list[Proposal]
    ) -> SummarySentence | Refusal:
        if group.is_retelling:
            proposed = [as_retelling(proposal, group.sources) for proposal in proposed]
        result: SummarySentence | Refusal
        if obstacle:
            result = Refusal(obstacle, is_final=True)
        else:
            result = choose(
                proposed,
                group.sentences,
                max_words=group.max_words,
                checks=checks,
                gist=group.gist,
                keeps_all=group.keeps_all,
            )
        if not self._settings.explain:
            return result
        return replace(result, explanation=group.explanation(checked(proposed, checks)))

    def _checks(self, group: Group) -> Checks | None:
        if not self._settings.check:
            return None
        return Checks(
            group.sources, self._loader, self._settings.device, self._settings.precision, keeps_all=group.keeps_all
        )


def _kept(sentence: Sentence, refusal: Refusal | None) -> SummarySentence:
    if refusal is None:
        return verbatim(sentence)
    return replace(verbatim(sentence, refusal.reason), explanation=refusal.explanation)


def _fusion_summary(
    job: FusionJob, group: Group, result: SummarySentence | Refusal | None, hindrance: Notice | None
) -> Summary:
    max_words = group.max_words
    if hindrance is not None:
        result = Refusal("the models rewrite only English in ordinary case")
    if isinstance(result, SummarySentence):
        written: tuple[SummarySentence, ...] = (result,)
    else:
        written = tuple(_kept(sentence, result) for sentence in group.sentences)
    cited = {source.doc for sentence in written for source in sentence.sources}
    notices = [
        Notice("source-unused", f"The result takes nothing from source {position} that another lacks.")
        if has_words(text)
        else empty_notice(f"Source {position}", text)
        for position, text in enumerate(job.sentences)
        if str(position) not in cited
    ]
    if max_words is not None and sum(len(sentence.text.split()) for sentence in written) > max_words:
        notices.append(Notice("over-budget", f"No fusion fits in {max_words} words."))
    return Summary(job.id, written, tuple(filter(None, [hindrance, *notices])))
