"""Choosing among a fuser's proposals, and citing what the choice really drew on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from spacy_fusion.explanation import Attempt, Explanation
from spacy_fusion.records import Proposal, Sentence, SummarySentence, verbatim
from spacy_fusion.verify.checks import Checks, Finding
from spacy_fusion.words import content_stems, count_words, exclusive_stems, fact_terms, words


@dataclass(frozen=True)
class Refusal:
    reason: str
    explanation: Explanation | None = None
    is_final: bool = False  # the fault is in the sources, so no other rewrite would do


def choose(
    proposals: Sequence[Proposal],
    sentences: Sequence[Sentence],
    *,
    max_words: int | None,
    checks: Checks | None,
    gist: frozenset[str] = frozenset(),
    keeps_all: bool = False,
) -> SummarySentence | Refusal:
    """The best proposal that passes the checks, which run best first. With no `checks` none run."""
    sources = [sentence.text for sentence in sentences]
    exclusive, known = exclusive_stems(sources), content_stems(" ".join(sources))

    def demerit(proposal: Proposal) -> tuple[bool, bool, int, bool]:
        stems = content_stems(proposal.text)
        is_too_long = max_words is not None and count_words(proposal.text) > max_words
        adds_contrast = words(proposal.text).count("but") > words(" ".join(sources)).count("but")
        merit = sum(min(len(stems & own), 2) for own in exclusive)
        if keeps_all and checks:
            # The checks see that no fact is lost, so one source that tells it all is better than any join.
            merit = proposal.text in sources
        return is_too_long, not gist <= stems, -merit, adds_contrast or not stems <= known

    reasons = []
    # The sort is stable, so ties keep the fuser's order.
    for proposal in sorted(proposals, key=demerit):
        finding = _examined(proposal, checks)
        if finding.fault is None:
            return _cited(proposal.text, sentences, finding.support)
        reasons.append(finding.fault)
    return Refusal(reasons[0])


def checked(proposals: Iterable[Proposal], checks: Checks | None) -> Iterator[Attempt]:
    return (Attempt(proposal.text, _examined(proposal, checks).fault) for proposal in proposals)


def _examined(proposal: Proposal, checks: Checks | None) -> Finding:
    if proposal.defect is not None or checks is None:
        return Finding(proposal.defect)
    return checks.run(
        proposal.text,
        is_uncased=proposal.is_uncased,
        is_held_to_edits=proposal.is_held_to_edits,
        min_support=proposal.min_support,
    )


def _cited(text: str, sentences: Sequence[Sentence], support: float | None) -> SummarySentence:
    """Cite the fewest sources that account for the rewrite's content words."""
    for sentence in sentences:
        if words(text) == words(sentence.text):
            return verbatim(sentence)
    unexplained = set(fact_terms(text))
    cited: list[Sentence] = []
    while True:
        best = max(sentences, key=lambda sentence: len(sentence.facts & unexplained))
        if cited and best.facts.isdisjoint(unexplained):
            break
        cited.append(best)
        unexplained -= best.facts
    sources = tuple(sentence.source for sentence in sentences if sentence in cited)
    return SummarySentence(text, "fused" if len(sources) > 1 else "compressed", sources, support)
