"""Rewrites made with no model: each source is trimmed by its parse, and the later ones are grafted onto the first."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product

from spacy_fusion.annotate.clauses import Clause, trimmings
from spacy_fusion.annotate.poc.finder import Parsed
from spacy_fusion.words import STOP_WORDS, cased_words, content_stems

_RELATIVE_FOR = {"he": "who", "she": "who", "it": "which"}
_MOSTLY = 0.4
_POINTS_BACK = re.compile(r"^(?:\S+ ){0,3}(?:he|she|it|they|his|her|its|their|this|these)\b", re.IGNORECASE)


def graft(texts: Sequence[str], parsed: Sequence[Parsed], *, trim: bool) -> list[str]:
    """With no `trim`, only a connective is ever dropped. A source that is not one plain statement gives none."""
    names = {word for text in texts for word in cased_words(text)[1:] if word.lower() not in STOP_WORDS}
    options = [trimmings(text, *one, names) for text, one in zip(texts, parsed, strict=True)]
    if not trim:
        options = [clauses[:1] for clauses in options]
    elif len(options) > 2:  # the whole and the shortest, since every mixture would be too many
        options = [clauses[:1] + clauses[1:][-1:] for clauses in options]
    joins = (_joined(clauses, [one[0] for one in options], may_omit=trim) for clauses in product(*options))
    return list(dict.fromkeys(text for texts in joins for text in texts))


def _joined(clauses: Sequence[Clause], wholes: Sequence[Clause], *, may_omit: bool) -> Iterator[str]:
    first, *later = clauses
    if not later:
        yield _closed(first.text)
        return
    if all(_shares_subject(first, clause) for clause in later):
        if len(later) == 1 and (aside := _as_aside(later[0])) and first.takes_aside:
            yield _closed(f"{first.up_to_verb}, {aside}, {first.predicate}")
        if not first.is_report:  # what follows "said" would seem to be said too
            yield _listed([first.text, *(clause.predicate for clause in later)], comma=first.is_compound)
            return
    if len(later) == 1 and _is_about_last_word(first, later[0]):
        yield _closed(f"{first.text}, which {later[0].predicate}")
        return
    # A cut could take away what a later pronoun stands for, and leave it pointing at someone else.
    last_pointing = max((at for at, clause in enumerate(clauses) if _POINTS_BACK.search(clause.text)), default=0)
    if list(clauses[:last_pointing]) == list(wholes[:last_pointing]) and not (may_omit and _overlap(clauses)):
        parts = [first.text]
        for previous, clause in pairwise(clauses):
            if _shares_subject(previous, clause) and not previous.is_report:
                parts[-1] += f" and {clause.predicate}"
            else:
                parts.append(clause.continuing)
        yield _listed(parts, comma=True) if parts[1:] else _closed(parts[0])


def _overlap(clauses: Sequence[Clause]) -> bool:
    """Whether two tell much the same, which "and" would pass off as two things."""
    pairs = combinations((content_stems(clause.text) for clause in clauses), 2)
    return any(len(one & other) > max(2, _MOSTLY * min(len(one), len(other))) for one, other in pairs)


def _shares_subject(first: Clause, later: Clause) -> bool:
    if first.subject is None or later.subject is None or not later.opens_with_subject:
        return False
    if later.subject.pronoun:
        return later.subject.pronoun in first.subject.pronouns
    # "Muñoz" after "Engineer Zoë Muñoz", but not "a second boat" after "a boat".
    is_named_again = later.subject.head == first.subject.head and later.subject.is_definite
    return is_named_again and content_stems(later.subject.text) <= content_stems(first.subject.text)


def _is_about_last_word(first: Clause, later: Clause) -> bool:
    subject = later.subject
    if subject is None or not later.opens_with_subject or first.is_report:
        return False
    return (
        subject.is_definite
        and subject.head == first.last_thing
        and content_stems(subject.text) <= content_stems(first.text)
    )


def _as_aside(clause: Clause) -> str | None:
    """An apposition, or a relative clause where a pronoun tells "who" from "which"."""
    if clause.description:
        return clause.description
    relative = _RELATIVE_FOR.get(clause.subject.pronoun or "") if clause.subject else None
    return None if relative is None or clause.is_compound else f"{relative} {clause.predicate}"


def _listed(parts: Sequence[str], *, comma: bool) -> str:
    return _closed(f"{', '.join(parts[:-1])}{',' * (comma or len(parts) > 2)} and {parts[-1]}")


def _closed(text: str) -> str:
    return text if text.endswith(".") else f"{text}."
