"""Events from a dependency parse, by rule: our stand-in for the OpenIE model of Yuan et al. (2021)."""

from spacy.tokens import Span

from spacy_fusion.annotate.events.arguments import (
    arguments_of,
    is_apposition,
    noun_phrase,
    phrase,
    subject_of,
)
from spacy_fusion.annotate.events.predicates import heads_event, predicate_words, verb_chain
from spacy_fusion.annotate.events.tree import Tree, Word
from spacy_fusion.graph import Event, Part

IMPLIED_IS = Part("is", ())


def extract_events(span: Span, source: int, origin: int) -> list[Event]:
    """In the order of their verbs and appositions. Offsets count from character `origin` of the span's Doc."""
    tree = Tree(span, source, origin)
    found = (_apposition(word, tree) if is_apposition(word) else _clause(word, tree) for word in tree.words)
    return list(dict.fromkeys(filter(None, found)))


def _clause(verb: Word, tree: Tree) -> Event | None:
    if not heads_event(verb):
        return None
    predicate = predicate_words(verb)
    arguments = [rest for words in arguments_of(verb) if (rest := [word for word in words if word not in predicate])]
    if arguments and _is_governed(arguments[0][0], verb):
        predicate.append(arguments[0].pop(0))
    subject, predicate_part = tree.part(subject_of(verb)), tree.part(predicate)
    parts = tuple(filter(None, map(tree.part, arguments)))
    return Event(subject, predicate_part, parts) if predicate_part and (subject or parts) else None


def _is_governed(word: Word, verb: Word) -> bool:
    """The "to" of "moved to Rome" goes with the verb, so that "Rome" can merge with another "Rome"."""
    last = verb_chain(verb)[-1]
    return word.head is last and word.index > last.index and bool(word.first("pobj"))


def _apposition(word: Word, tree: Tree) -> Event | None:
    assert word.head is not None
    subject, description = tree.part(noun_phrase(word.head, without=("cc", "conj", "appos"))), tree.part(phrase(word))
    return Event(subject, IMPLIED_IS, (description,)) if subject and description else None
