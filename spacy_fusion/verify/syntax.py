"""What the checks on a parse ask of a token."""

from collections.abc import Sequence
from functools import lru_cache

from spacy.tokens import Doc, Token

from spacy_fusion.words import content_stems

_RELATIVE_PRONOUNS = frozenset({"who", "which", "that"})
_SAID = {"say": "said", "says": "said", "saying": "said"}


def stems(*tokens: Token) -> frozenset[str]:
    if len(tokens) == 1:
        return _word_stems(tokens[0].text)
    return frozenset().union(*(_word_stems(token.text) for token in tokens))


@lru_cache(maxsize=20_000)
def _word_stems(word: str) -> frozenset[str]:
    return content_stems(_SAID.get(word.lower(), word))


def is_subject(token: Token) -> bool:
    return token.dep_.startswith("nsubj")


def is_verb(token: Token) -> bool:
    """One with a meaning of its own, unlike "is" and "has"."""
    return token.tag_.startswith("VB") and token.dep_ != "amod" and bool(stems(token))


def same_words(word: Token, sources: Sequence[Doc]) -> list[Token]:
    """Wherever the sources have it, but for case."""
    lowered = word.lower_
    return [token for source in sources for token in source if token.lower_ == lowered]


def same_verbs(verb: Token, sources: Sequence[Doc]) -> list[Token]:
    """Wherever the sources have it as a verb, in any form."""
    own = stems(verb)
    return [token for source in sources for token in source if stems(token) == own and is_verb(token)]


def is_description(noun: Token) -> bool:
    """Whether a phrase such as "the striker" or "the Frenchman" points at someone without naming them."""
    is_definite = any(child.lower_ == "the" for child in noun.lefts)
    return is_definite and noun.tag_ in ("NN", "NNP") and all(child.dep_ != "appos" for child in noun.children)


def subject_of(verb: Token) -> Token | None:
    # The parser sometimes hangs the subject on the auxiliary.
    holders = (verb, *(child for child in verb.children if child.dep_.startswith("aux")))
    subject = next((child for holder in holders for child in holder.children if is_subject(child)), None)
    if verb.dep_ in ("relcl", "acl") and (subject is None or subject.lower_ in _RELATIVE_PRONOUNS):
        return verb.head
    if subject is None and verb.dep_ in ("conj", "advcl", "xcomp"):
        return subject_of(verb.head)
    return subject


def is_copied(first: Token, second: Token, text: str) -> bool:
    """Whether `text` has the same words as their own sentence, from one token to the other.

    The parser may read the same words in two ways, which is no fault of the rewrite's.
    """
    start, end = sorted((first.i, second.i))
    return first.doc[start : end + 1].text.lower() in text.lower()
