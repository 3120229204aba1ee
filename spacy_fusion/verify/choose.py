"""Choosing among a fuser's proposals, and citing what the choice really drew on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from spacy.language import Language
from spacy.tokens import Doc

from spacy_fusion.explanation import Attempt, Explanation
from spacy_fusion.records import Proposal, Sentence, SummarySentence, verbatim
from spacy_fusion.verify.attachments import find_misattachment
from spacy_fusion.verify.rules import find_fault
from spacy_fusion.words import content_stems, count_words, exclusive_stems, fact_terms, straighten_quotes, words


@dataclass(frozen=True)
class Refusal:
    reason: str
    explanation: Explanation | None = None


def choose(
    proposals: Sequence[Proposal], sentences: Sequence[Sentence], *, max_words: int | None, parser: Language | None
) -> SummarySentence | Refusal:
    """The best proposal that passes the checks, which run best first. With no `parser` none run."""
    sources = [sentence.text for sentence in sentences]
    exclusive, known = exclusive_stems(sources), content_stems(" ".join(sources))

    def demerit(proposal: Proposal) -> tuple[bool, int, bool]:
        stems = content_stems(proposal.text)
        is_too_long = max_words is not None and count_words(proposal.text) > max_words
        adds_contrast = words(proposal.text).count("but") > words(" ".join(sources)).count("but")
        return is_too_long, -sum(min(len(stems & own), 2) for own in exclusive), adds_contrast or not stems <= known

    reasons = []
    # The sort is stable, so ties keep the fuser's order.
    for attempt in checked(sorted(proposals, key=demerit), sources, parser):
        if attempt.refusal is None:
            return _cited(attempt.text, sentences)
        reasons.append(attempt.refusal)
    return Refusal(reasons[0])


def checked(proposals: Iterable[Proposal], sources: Sequence[str], parser: Language | None) -> Iterator[Attempt]:
    parsed_sources: list[Doc] = []
    for proposal in proposals:
        fault = proposal.defect
        if fault is None and parser is not None:
            fault = find_fault(proposal.text, sources, is_uncased=proposal.is_uncased)
            if fault is None:
                parsed_sources = parsed_sources or [parser(straighten_quotes(source)) for source in sources]
                fault = find_misattachment(parser(straighten_quotes(proposal.text)), parsed_sources)
        yield Attempt(proposal.text, fault)


def _cited(text: str, sentences: Sequence[Sentence]) -> SummarySentence:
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
    return SummarySentence(text, "fused" if len(sources) > 1 else "compressed", sources)
