"""Checks that each pronoun of a rewrite stands for whom it did, and that each name replaces its own pronoun."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc, Token

from spacy_fusion.verify.syntax import is_subject, is_verb, same_verbs, same_words, stems, subject_of

_PERSONAL = frozenset({"he", "she", "him", "her", "his"})
_SPEAKERS = frozenset({"i", "we", "you"})


def find_misplaced_pronoun(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    rules = (_changed_owners, _wrong_names, _wrong_pronouns, _lost_referents)
    return next((fault for rule in rules for fault in rule(rewrite, sources)), None)


def _changed_owners(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ "Her boat" may replace "Orr's boat" only after Orr."""
    for pronoun in (token for token in rewrite if token.tag_ == "PRP$" and stems(token.head)):
        things = [token for source in sources for token in source if stems(token) == stems(pronoun.head)]
        owners = [child for thing in things for child in thing.lefts if child.dep_ == "poss"]
        if not owners or any(owner.tag_ == "PRP$" for owner in owners):
            continue
        subjects = [token for token in rewrite if is_subject(token) and stems(token)]
        meant = [token for token in subjects if token.i < pronoun.i][-1:] or subjects[:1]
        if meant and not any(_is_same(owner, meant[0]) for owner in owners):
            yield f'the rewrite has "{pronoun.text} {pronoun.head.text}", but its sources name another owner'


def _is_same(first: Token, second: Token) -> bool:
    """One may be short for the other."""
    one, other = (stems(noun, *(word for word in noun.lefts if word.dep_ == "compound")) for noun in (first, second))
    return one <= other or other <= one


def _wrong_names(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """Another source's name cannot replace "I" or a pronoun that its own sentence explains, nor a person "it"."""
    for verb in filter(is_verb, rewrite):
        subject = subject_of(verb)
        originals = same_verbs(verb, sources)
        if subject is None or not stems(subject) or not originals:
            continue
        if all(_is_another(subject_of(original), subject) for original in originals):
            yield f'the rewrite makes "{subject.text}" the subject of "{verb.text}", which may be someone else'


def _is_another(pronoun: Token | None, name: Token) -> bool:
    if pronoun is None or not stems(name).isdisjoint(stems(*pronoun.doc)):
        return False
    if pronoun.lower_ == "it":
        return name.tag_ == "NNP" and any(token.lower_ in _PERSONAL for token in name.doc) and not _has_person(pronoun)
    return pronoun.lower_ in _SPEAKERS or (pronoun.lower_ in _PERSONAL and bool(_named_subjects_before(pronoun)))


def _wrong_pronouns(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ "He" cannot take over what a noun did, unless the rewrite has that noun for it to stand for."""
    for verb in filter(is_verb, rewrite):
        pronoun = subject_of(verb)
        if pronoun is None or pronoun.tag_ != "PRP":
            continue
        originals = same_verbs(verb, sources)
        doers = list(map(subject_of, originals))
        if doers and all(doer is not None and not _may_stand_for(pronoun, doer) for doer in doers):
            yield f'the rewrite makes "{pronoun.text}" the subject of "{verb.text}", which its sources do not'


def _may_stand_for(pronoun: Token, doer: Token) -> bool:
    if stems(doer):
        return not stems(doer).isdisjoint(stems(*pronoun.doc[: pronoun.i]))
    return pronoun.lower_ not in _PERSONAL or doer.lower_ not in ("it", "this", "they")


def _has_person(pronoun: Token) -> bool:
    return any(token.lower_ in _PERSONAL for token in pronoun.doc)


def _lost_referents(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """A cut can leave "the judge freed him" with nobody for "him" to be, or with the wrong person."""
    kept = stems(*rewrite)
    for pronoun in (token for token in rewrite if token.lower_ in _PERSONAL):
        originals = same_words(pronoun, sources)
        originals = [token for token in originals if stems(token.head) == stems(pronoun.head)]
        meant = [stems(*_named_subjects_before(original)) for original in originals]
        if meant and all(names and names.isdisjoint(kept) for names in meant):
            yield f'the rewrite keeps "{pronoun.text}", but not whom it stands for'


def _named_subjects_before(pronoun: Token) -> list[Token]:
    """With the owners of subjects, as in "Orr's relief"."""
    before = (token for token in pronoun.doc[: pronoun.i] if token.tag_ == "NNP" and token.left_edge.lower_ != "the")
    return [token for token in before if is_subject(token.head if token.dep_ == "poss" else token)]
