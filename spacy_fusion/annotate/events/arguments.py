"""The subject and the other arguments of a predicate, each as a list of words."""

from spacy_fusion.annotate.events.predicates import (
    AUXILIARIES,
    OBJECTS,
    PREPOSITIONS,
    SUBJECTS,
    controlled_verb,
    heads_event,
    verb_chain,
)
from spacy_fusion.annotate.events.tree import Word
from spacy_fusion.vocabulary import RELATIVE_PRONOUNS, REPORTING_VERBS

_ADJUNCTS = (*PREPOSITIONS, "npadvmod", "advmod", "advcl", "xcomp", "ccomp")
_PLACING = ("in", "at", "from", "near", "outside")
# These join a sentence to its neighbours, and say nothing of the event.
_CONNECTIVES = frozenset(
    """
    additionally also anyway besides consequently even finally furthermore hence however indeed instead just
    meanwhile moreover nevertheless nonetheless only so still then therefore though thus too well yet
    """.split()  # noqa: SIM905
)


def phrase(head: Word) -> list[Word]:
    """A clause whole; anything else without the clauses and appositions that are events of their own."""
    if _is_clause(head):
        return head.subtree()
    words = head.subtree(without=_stands_alone)
    return words[:-1] if words[-1].dep == "cc" else words  # what followed the "and" was a clause


def noun_phrase(noun: Word, without: tuple[str, ...] = ("cc", "conj")) -> list[Word]:
    """By default as a modifier that follows the noun sees it: without its later conjuncts."""
    return noun.subtree(without=lambda word: _stands_alone(word) or (word.head is noun and word.dep in without))


def is_apposition(word: Word) -> bool:
    return word.dep == "appos" and word.head is not None and not word.is_punctuation and not _is_region(word, word.head)


def subject_of(verb: Word) -> list[Word]:
    """Its own, or else the one that it shares with the clause or noun that it hangs on."""
    while True:
        if own := _own_subject(verb):
            return _resolved(own, verb)
        if verb.head is None:
            return []
        if verb.dep in ("acl", "relcl") or (verb.head.tag.startswith("NN") and not heads_event(verb.head)):
            return noun_phrase(verb.head)
        verb = verb.head


def arguments_of(verb: Word) -> list[list[Word]]:
    """Objects first, then what follows the verb, then what comes before it."""
    chain = verb_chain(verb)
    subject = _own_subject(verb)
    objects = [word for word in chain[-1].having(*OBJECTS) if word is not subject] or _shared_objects(chain[-1])
    adjuncts = [word for link in chain for word in link.having(*_ADJUNCTS) if _is_adjunct(word, link)]
    adjuncts.sort(key=lambda word: (word.index < verb.index, word.index < chain[-1].index, word.index))
    found = [words for word in objects for words in _conjuncts(word, verb)]
    if verb.dep == "relcl" and verb.head is not None and subject and not objects and not _relative_word(verb):
        found.append(noun_phrase(verb.head))  # "the ferry she docked"
    found += [_resolved(word, verb) for word in adjuncts]
    if verb.dep == "parataxis" and verb.head is not None and verb.lower in REPORTING_VERBS and not verb.first("ccomp"):
        found.append(verb.head.subtree(without=lambda word: word is verb))  # "The ferry, police said, sank"
    return found


def _is_clause(word: Word) -> bool:
    return heads_event(word) or any(map(heads_event, word.having("pcomp")))


def _stands_alone(word: Word) -> bool:
    """An apposition that directly follows its noun, as in "the pilot Lena Marsh", is part of a name."""
    if word.head is not None and is_apposition(word):
        opening = word.subtree()[0]
        return opening.is_punctuation or opening.index != word.head.index + 1
    return _is_clause(word)


def _is_region(word: Word, noun: Word) -> bool:
    """The "Maine" of "in Portland, Maine"."""
    is_place = noun.tag == "NNP" and noun.head is not None and noun.head.lower in _PLACING
    return is_place and all(one.tag == "NNP" or one.is_punctuation for one in word.subtree())


def _own_subject(verb: Word) -> Word | None:
    if subjects := verb.having(*SUBJECTS):
        return subjects[-1]
    if verb.first("expl"):
        return verb.first("attr")
    # The parser sometimes hangs it on the auxiliary.
    return next((word for auxiliary in verb.having(*AUXILIARIES) for word in auxiliary.having(*SUBJECTS)), None)


def _shared_objects(verb: Word) -> list[Word]:
    """The "cars" of "buys and sells cars", for "buys"."""
    later = verb.first("conj")
    if later is None or later.index > verb.index + 2 or later.tag != verb.tag or later.first(*SUBJECTS):
        return []
    return later.having("dobj")


def _is_adjunct(word: Word, verb: Word) -> bool:
    if word.dep in PREPOSITIONS:
        return bool(word.children)
    if word.dep == "advmod":
        return word.lower not in _CONNECTIVES and (word.tag != "WRB" or verb.dep == "relcl")
    if word.dep == "ccomp" and word.index < verb.index:
        # The parser also calls the first of two clauses that are merely set side by side a complement.
        return verb.lower in REPORTING_VERBS
    if word.dep == "advcl" and heads_event(word):
        return bool(word.first("mark")) or any(child.tag == "WRB" for child in word.children)
    return word is not controlled_verb(verb)


def _conjuncts(head: Word, verb: Word) -> list[list[Word]]:
    """Each of "A, B and C" is an argument. "A or B" is one, since neither is asserted."""
    members = [head]
    for member in members:
        members += member.having("conj")
    joints = [word for member in members for word in member.having("cc", "preconj")]
    if len(members) == 1 or any(word.lower != "and" for word in joints) or not head.tag.startswith("NN"):
        return [_resolved(head, verb)]
    return [noun_phrase(member) for member in members]


def _relative_word(verb: Word) -> Word | None:
    """The "who", "which", "whose" or "where" that opens a relative clause."""
    before = (word for child in verb.children if child.index < verb.index for word in child.subtree(_stands_alone))
    return next((word for word in before if word.lower in RELATIVE_PRONOUNS and word.dep not in ("det", "mark")), None)


def _resolved(head: Word, verb: Word) -> list[Word]:
    """The phrase, with the noun that a relative pronoun stands for in its place."""
    words = phrase(head)
    if verb.dep == "relcl" and verb.head is not None and (pronoun := _relative_word(verb)) in words:
        rest = [word for word in words if word is not pronoun and word.tag != "IN"]
        return [*noun_phrase(verb.head), *rest]
    return words
