"""Whether two sentences of different documents tell of one thing, and whether they agree about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from spacy_fusion.merge.figures import Quantity, read_figures
from spacy_fusion.numerals import is_number
from spacy_fusion.records import ConflictKind, Sentence
from spacy_fusion.vocabulary import DATE_WORDS, HONORIFICS, NEGATIONS, REPORTING_VERBS
from spacy_fusion.words import STOP_WORDS, cased_words, content_stems, stem, words

_DENIALS = NEGATIONS | {"nobody", "none", "nothing", "without", "denied", "denies", "refused", "failed", "unable"}
_SOFT_DENIALS = frozenset(
    """
    against avoided declined dismissed neither rejected ruled stopped unclear unharmed unhurt uninjured unknown
    unlikely yet
    """.split()  # noqa: SIM905
)
_NOT_DENIED = frozenset({"only", "just", "least", "more", "less", "fewer", "later"})  # "not only", "no fewer than"
_NOT_NAMES = content_stems(" ".join(DATE_WORDS | HONORIFICS))
# Shares of the shorter sentence's words.
_LOOSELY = 0.5
_CLOSELY = 0.6
_ALL_BUT = 0.8
_BRIEF = 6  # content words, too few for their overlap to mean much


def names_in(text: str) -> frozenset[str]:
    """Capitalised words but the first, which any word may be."""
    capitalised = [] if text.isupper() else [word for word in cased_words(text)[1:] if word[0].isupper()]
    return content_stems(" ".join(capitalised)) - _NOT_NAMES


@dataclass(frozen=True)
class Claim:
    sentence: Sentence

    @cached_property
    def names(self) -> frozenset[str]:
        return names_in(self.sentence.text)

    @cached_property
    def topic(self) -> frozenset[str]:
        """Its content words, without the figures that may be in dispute."""
        return frozenset(term for term in self.sentence.stems if not is_number(term)) - _NOT_NAMES

    @cached_property
    def figures(self) -> tuple[dict[str, set[str]], list[Quantity]]:
        return read_figures(self.sentence.text)

    @cached_property
    def denied(self) -> frozenset[str]:
        """The first content word after each negation."""
        found = words(self.sentence.text)
        following = (
            [word for word in found[at + 1 : at + 5] if word not in STOP_WORDS - _NOT_DENIED and word != "one"]
            for at, word in enumerate(found)
            if word in _DENIALS
        )
        return frozenset(stem(some[0]) for some in following if some and some[0] not in _NOT_DENIED)

    @cached_property
    def is_negated(self) -> bool:
        return not _DENIALS.isdisjoint(words(self.sentence.text))

    @cached_property
    def may_deny(self) -> bool:
        return self.is_negated or not _SOFT_DENIALS.isdisjoint(words(self.sentence.text))

    @cached_property
    def is_reported(self) -> bool:
        return not REPORTING_VERBS.isdisjoint(words(self.sentence.text))

    def overlap(self, other: "Claim") -> float:
        return len(self.topic & other.topic) / (min(len(self.topic), len(other.topic)) or 1)

    def names_others_than(self, other: "Claim") -> bool:
        """Whether each names someone or somewhere that the other does not."""
        return bool(self.names - other.sentence.stems) and bool(other.names - self.sentence.stems)

    def is_elsewhere_than(self, other: "Claim") -> bool:
        """Whether each has names of its own, and too few in common to make up for them."""
        own = min(len(self.names - other.sentence.stems), len(other.names - self.sentence.stems))
        return own > 0 and 2 * own >= len(self.names & other.names)

    def is_close_to(self, other: "Claim") -> bool:
        return self.overlap(other) >= _CLOSELY and not self.names_others_than(other)


def disagreements(first: Claim, second: Claim) -> Iterator[ConflictKind]:
    """Of two sentences that are alike in meaning."""
    overlap = first.overlap(second)
    # Two speakers may differ about one thing; two other names most often mean two things.
    is_elsewhere = first.names_others_than(second) and not (first.is_reported and second.is_reported)
    if _numbers_differ(first, second, overlap, is_elsewhere=is_elsewhere):
        yield "number"
    if is_elsewhere or overlap < _CLOSELY:
        return
    (dates, _), (other_dates, _) = first.figures, second.figures
    if any(dates[part].isdisjoint(other_dates[part]) for part in dates.keys() & other_dates.keys()):
        yield "date"
    if _denies(first, second) or _denies(second, first):
        yield "negation"


def _numbers_differ(first: Claim, second: Claim, overlap: float, *, is_elsewhere: bool) -> bool:
    def unmatched(own: list[Quantity], others: list[Quantity]) -> list[Quantity]:
        def matches(one: Quantity, other: Quantity) -> bool:
            is_swapped = one.fate and other.fate and one.fate != other.fate
            return not is_swapped and (one.allows(other) or other.allows(one))

        return [one for one in own if not any(matches(one, other) for other in others)]

    own, others = first.figures[1], second.figures[1]
    rivals = [(one, other) for one in unmatched(own, others) for other in unmatched(others, own)]
    is_brief = min(len(first.topic), len(second.topic)) <= _BRIEF
    if any(one.fate and one.fate == other.fate for one, other in rivals) and (is_brief or overlap >= _LOOSELY / 2):
        return not is_elsewhere or not first.names.isdisjoint(second.names)  # one story has one toll
    if is_elsewhere or overlap < _LOOSELY:
        return False
    is_all_else_alike = len(first.topic & second.topic) >= _ALL_BUT * len(first.topic | second.topic)
    return any(one.is_of(other) or (is_all_else_alike and not (one.fate and other.fate)) for one, other in rivals)


def _denies(denier: Claim, other: Claim) -> bool:
    if other.may_deny:
        return False
    return not denier.denied.isdisjoint(other.topic) or (denier.is_negated and denier.topic == other.topic)
