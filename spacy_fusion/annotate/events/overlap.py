"""Which events the graph keeps: those of phrase-sized parts, and of two that overlap the longer."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from spacy_fusion.graph import Event, Part
from spacy_fusion.numerals import is_number
from spacy_fusion.records import Mention
from spacy_fusion.vocabulary import CONJUNCTIONS, MODALS, NEGATIONS, RELATIVE_PRONOUNS
from spacy_fusion.words import STOP_WORDS, count_words, words

_MAX_PART_WORDS = 20
_EXACT_UP_TO = 4  # content words; a longer event may have one that the other lacks


@dataclass(frozen=True)
class Selection:
    events: tuple[Event, ...]  # in reading order, whatever the order given
    # The kept event that an argument states, as "the ferry sank" does in "police said the ferry sank".
    clauses: Mapping[Part, Event]


def select_events(events: Iterable[Event], sources: Sequence[str]) -> Selection:
    trimmed: dict[Event, Event] = {}
    clauses: dict[Part, Event] = {}
    # Shortest first, so that the events within an argument are settled before it is.
    for event in sorted(set(events), key=lambda event: (_characters(event), _reading_order(event))):
        for part in event.participants:
            if clause := _clause_in(part, event, trimmed, sources):
                clauses[part] = trimmed[clause]
        if (short := _without_long_parts(event, clauses)).participants:
            trimmed[event] = short
    keepers = _keepers(sorted(set(trimmed.values()), key=_reading_order), clauses)
    kept = tuple(sorted(set(keepers.values()), key=_reading_order))
    return Selection(kept, {part: keepers[clause] for part, clause in clauses.items()})


def holds(outer: Sequence[Mention], inner: Sequence[Mention]) -> bool:
    return bool(inner) and all(
        any(one.source == other.source and other.start <= one.start and one.end <= other.end for other in outer)
        for one in inner
    )


def _spans(event: Event) -> list[Mention]:
    return [span for part in event.parts for span in part.spans]


def _reading_order(event: Event) -> tuple[list[Mention], list[Mention], str]:
    return sorted(_spans(event))[:1], list(event.predicate.spans), repr(event)


def _characters(event: Event) -> int:
    return sum(span.end - span.start for span in _spans(event))


def _clause_in(part: Part, event: Event, others: Collection[Event], sources: Sequence[str]) -> Event | None:
    inner = [
        other
        for other in others
        if holds(part.spans, other.predicate.spans) and other.predicate != event.predicate
        if not _is_relative(other, part, others, sources)
    ]
    return max(inner, key=_characters, default=None)


def _is_relative(event: Event, part: Part, others: Iterable[Event], sources: Sequence[str]) -> bool:
    """Whether `part` is a noun that `event` only describes, as in "the pilot who left"."""
    verb = event.predicate.spans[0]
    verbs = [span for other in others for span in other.predicate.spans]

    def is_described(noun: Mention) -> bool:
        between = words(sources[noun.source][noun.end : verb.start])
        # In "the pilot who left has sunk it", the pronoun is another verb's.
        is_taken = any(holds([Mention(noun.source, noun.end, verb.start)], [other]) for other in verbs)
        return bool(between) and between[0] in RELATIVE_PRONOUNS and (not is_taken or between[-1] in CONJUNCTIONS)

    return any(is_described(span) for span in _spans(event) if span.end <= verb.start and holds(part.spans, [span]))


def _without_long_parts(event: Event, clauses: Mapping[Part, Event]) -> Event:
    """A long clause stays, since it will be an edge and not a node."""

    def fits(part: Part) -> bool:
        return count_words(part.text) <= _MAX_PART_WORDS or part in clauses

    subject = event.subject if event.subject and fits(event.subject) else None
    return replace(event, subject=subject, arguments=tuple(filter(fits, event.arguments)))


def _keepers(events: Sequence[Event], clauses: Mapping[Part, Event]) -> dict[Event, Event]:
    """For each event, the longer one that repeats it, or else itself."""
    # What was said is an event in its own right, so its words do not count for the event of saying it.
    wording = {event: words(" ".join(part.text for part in event.parts if part not in clauses)) for event in events}
    keepers: dict[Event, Event] = {}
    for event in sorted(events, key=lambda event: (-len(_content(wording[event])), -len(wording[event]))):
        governs_clause = any(part in clauses for part in event.participants)
        alike = (longer for longer in keepers.values() if _stance(longer) == _stance(event))
        repeating = (longer for longer in alike if _repeats(wording[event], wording[longer], event.predicate))
        keepers[event] = event if governs_clause else next(repeating, event)
    return keepers


def _stance(event: Event) -> tuple[bool, bool]:
    """Whether it is denied, and whether it is hedged: neither repeats a plain statement."""
    is_denied = any(NEGATIONS.intersection(words(part.text)) for part in event.parts)
    return is_denied, not MODALS.isdisjoint(words(event.predicate.text))


def _content(wording: Sequence[str]) -> list[str]:
    return [word for word in wording if word not in STOP_WORDS]


def _repeats(shorter: Sequence[str], longer: Sequence[str], predicate: Part) -> bool:
    """Whether one event's content words run through the other's. `predicate` is that of the shorter."""
    wanted, offered = _content(shorter), _content(longer)
    if len(wanted) < 2:
        return list(shorter) == list(longer)  # "she left" is no repeat of "he left Rome"
    if not {*_content(words(predicate.text)), *filter(is_number, wanted)}.issubset(offered):
        return False  # nor "it rose 5%" of "it fell 5%" or "it rose 9%"
    return len(wanted) - _common_subsequence(wanted, offered) <= (len(wanted) > _EXACT_UP_TO)


def _common_subsequence(first: Sequence[str], second: Sequence[str]) -> int:
    lengths = [0] * (len(second) + 1)
    for word in first:
        previous = lengths.copy()
        for at, other in enumerate(second):
            lengths[at + 1] = previous[at] + 1 if word == other else max(previous[at + 1], lengths[at])
    return lengths[-1]
