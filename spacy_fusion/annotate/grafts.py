"""Rewrites made with no model: each source is trimmed by its parse, and the later ones are grafted onto the first."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product, starmap, takewhile

from spacy_fusion.annotate.clauses import Clause, Subject, side_statements, trimmings
from spacy_fusion.annotate.parse import Parsed
from spacy_fusion.vocabulary import HONORIFICS
from spacy_fusion.words import STOP_WORDS, cased_words, content_stems, words

_RELATIVE_FOR = {"he": "who", "she": "who", "it": "which"}
_MOSTLY = 0.4
_MAX_CLAUSES = 16  # of one source; each is tried with each of the other's
_POINTS_BACK = re.compile(r"^(?:\S+ ){0,3}?(he|she|it|they|his|her|its|their|this|these)\b", re.IGNORECASE)
_PERSONAL = frozenset({"he", "she", "his", "her", "him"})


def graft(texts: Sequence[str], parsed: Sequence[Parsed], *, trim: bool) -> list[str]:
    """With no `trim`, only a connective is ever dropped. A source that is not one plain statement gives none."""
    names = {word for text in texts for word in cased_words(text)[1:] if word.lower() not in STOP_WORDS}
    options = [trimmings(text, *one, names) for text, one in zip(texts, parsed, strict=True)]
    if not trim:
        options = [clauses[:1] for clauses in options]
    elif len(options) > 2:  # the whole and the shortest, since every mixture would be too many
        options = [clauses[:1] + clauses[1:][-1:] for clauses in options]
    elif len(options) == 2:
        options = [
            _thinned([*clauses, *side_statements(text, *one, names)])
            for clauses, text, one in zip(options, texts, parsed, strict=True)
        ]
    joins = (_joined(clauses, [one[0] for one in options], may_omit=trim) for clauses in product(*options))
    return list(dict.fromkeys(text for texts in joins for text in texts))


def _thinned(clauses: Sequence[Clause]) -> list[Clause]:
    """The whole, and the shortest of the rest."""
    return [*clauses[:1], *sorted(clauses[1:], key=lambda clause: len(clause.text))[: _MAX_CLAUSES - 1]]


def _joined(clauses: Sequence[Clause], wholes: Sequence[Clause], *, may_omit: bool) -> Iterator[str]:
    first, *later = clauses
    if not later:
        yield _closed(first.text)
    elif len({clause.is_command for clause in clauses}) == 1 and not (may_omit and _overlap(clauses)):
        yield from (merged := list(_merged(first, later)))
        # An opening phrase may not fit the later predicates, which then need a subject of their own.
        if not (merged and first.opens_with_subject):
            yield from _side_by_side(clauses, wholes, may_omit=may_omit)


def _side_by_side(clauses: Sequence[Clause], wholes: Sequence[Clause], *, may_omit: bool) -> Iterator[str]:
    rambles = any(", and " in clause.text for clause in clauses)
    if may_omit and (rambles or any(starmap(_reads_as_two_people, pairwise(clauses)))):
        return
    if all(_keeps_referent(clauses[:at], wholes[:at], clause) for at, clause in enumerate(clauses) if at):
        parts = [clauses[0].text]
        for previous, clause in pairwise(clauses):
            if _shares_subject(previous, clause) and previous.opens_with_subject and not previous.is_report:
                parts[-1] += f" and {clause.predicate}"
            else:
                parts.append(clause.continuing)
        yield _listed(parts, comma=True) if parts[1:] else _closed(parts[0])


def _merged(first: Clause, later: Sequence[Clause]) -> Iterator[str]:
    """The joins that name a shared person or thing once."""
    second, *rest = later
    if all(_shares_subject(first, clause) for clause in later):
        if not rest and (aside := _as_aside(second, first)) and first.takes_aside:
            yield _closed(f"{first.up_to_verb}, {aside}, {first.predicate}")
        # What follows "said" would seem to be said too, unless it is more speech.
        if not first.is_report or all(clause.is_speech for clause in later):
            yield _listed([first.text, *(clause.predicate for clause in later)], comma=first.is_compound)
        elif not rest and first.opens_with_subject and not second.is_report:
            yield _listed([f"{first.up_to_verb} {second.predicate}", first.predicate], comma=second.is_compound)
    elif not rest and (relative := _relative_for_last_word(first, second)):
        yield _closed(f"{first.text}, {relative} {second.predicate}")


def _reads_as_two_people(first: Clause, later: Clause) -> bool:
    """In "He left, and Orr wept", "A baker left, and Orr wept" or "Ivo Orr left, and Orr wept", one seems two."""
    if later.subject is None or first.subject is None:
        return False
    if later.subject.head == first.subject.head and not later.subject.pronoun:
        return later.subject.head in later.people
    if len(later.subject.name) > 1 and later.subject.name[-1] in first.people:
        return True
    opening = takewhile(lambda word: word not in first.people, cased_words(first.text))
    is_unnamed = bool(first.subject.pronoun) or not _PERSONAL.isdisjoint(map(str.lower, opening))
    is_described = not first.subject.name and (first.subject.head in first.people or first.subject.head.endswith("man"))
    has_name = bool(later.subject.name) or any(person[0].isupper() for person in later.people - first.people)
    return has_name and (is_unnamed or is_described)


def _keeps_referent(earlier: Sequence[Clause], wholes: Sequence[Clause], clause: Clause) -> bool:
    """A cut could take away what a later pronoun stands for, and leave it pointing at someone else."""
    pointer = _POINTS_BACK.search(clause.text)
    if pointer is not None and pointer[1].lower() not in _PERSONAL:
        return list(earlier) == list(wholes)
    if pointer is None and (_PERSONAL.isdisjoint(words(clause.text)) or clause.people):
        return True
    return all(cut.people == whole.people for cut, whole in zip(earlier, wholes, strict=True))


def _overlap(clauses: Sequence[Clause]) -> bool:
    """Whether two tell much the same, which "and" would pass off as two things."""
    pairs = combinations((content_stems(clause.text) for clause in clauses), 2)
    return any(len(one & other) > max(2, _MOSTLY * min(len(one), len(other))) for one, other in pairs)


def _shares_subject(first: Clause, later: Clause) -> bool:
    if first.subject is None or later.subject is None or not later.opens_with_subject:
        return False
    if later.subject.pronoun:
        return later.subject.pronoun in first.subject.pronouns
    if first.subject.name and later.subject.name:
        return not _is_family(later.subject.name[-1], first, later) and _is_short_for(
            later.subject.name, first.subject.name
        )
    # "The boat" after "a ferry boat", but not "a second boat" after "a boat".
    is_named_again = later.subject.head == first.subject.head and later.subject.is_definite
    return is_named_again and content_stems(later.subject.text) <= content_stems(first.subject.text)


def _is_family(surname: str, first: Clause, later: Clause) -> bool:
    return cased_words(f"{first.text} {later.text}").count(surname) > 2


def _is_short_for(short: Sequence[str], full: Sequence[str]) -> bool:
    """ "Muñoz" or "Ms Muñoz" for "Zoë Muñoz", but not "Mrs Muñoz" for "Mr Muñoz"."""
    is_titled_once = not HONORIFICS.intersection(full)
    return short[-1] == full[-1] and all(word in full or (word in HONORIFICS and is_titled_once) for word in short)


def _is_person(subject: Subject, full: Sequence[str]) -> bool:
    """Only people go by their last name."""
    own = [word for word in subject.name if word not in HONORIFICS]
    return len(own) == 1 and len(full) > 1 and _is_short_for(subject.name, full)


def _relative_for_last_word(first: Clause, later: Clause) -> str | None:
    subject = later.subject
    if subject is None or not later.opens_with_subject or first.is_report:
        return None
    if _is_person(subject, first.last_name):
        return None if _is_family(subject.name[-1], first, later) else "who"
    is_same = subject.is_definite and subject.head == first.last_thing
    return "which" if is_same and content_stems(subject.text) <= content_stems(first.text) else None


def _as_aside(clause: Clause, host: Clause) -> str | None:
    """An apposition, or a relative clause where it is plain whether "who" or "which" fits."""
    if clause.description or clause.subject is None or host.subject is None:
        return clause.description
    is_person = _is_person(clause.subject, host.subject.name)
    relative = "who" if is_person else _RELATIVE_FOR.get(clause.subject.pronoun or "")
    return None if relative is None or clause.is_compound else f"{relative} {clause.predicate}"


def _listed(parts: Sequence[str], *, comma: bool) -> str:
    return _closed(f"{', '.join(parts[:-1])}{',' * (comma or len(parts) > 2)} and {parts[-1]}")


def _closed(text: str) -> str:
    return text if text.endswith(".") else f"{text}."
