"""Rewrites of two wordings of one fact: the first stands whole, and takes from the second a phrase that it lacks."""

from collections.abc import Iterator

from spacy.tokens import Span, Token

from spacy_fusion.annotate.mentions import main_verb
from spacy_fusion.vocabulary import NEGATIONS
from spacy_fusion.words import content_stems

_MIN_NEW = 2  # content words
_MOSTLY_NEW = 0.7


def supplements(base: Span, other: Span) -> list[str]:
    """With every phrase that fits, and then with each alone. The checks refuse one that lands on the wrong word."""
    if not base.text.endswith(".") or any(token.is_quote or token.lower_ in NEGATIONS for token in [*base, *other]):
        return []
    known = content_stems(base.text)
    additions = [*_closing_phrases(base, other, known), *_descriptions(base, other, known)]
    if len({after for after, _ in additions}) < len(additions):
        return [_with(base, [one]) for one in additions]
    return list(dict.fromkeys(_with(base, some) for some in [additions, *([one] for one in additions)] if some))


def _closing_phrases(base: Span, other: Span, known: frozenset[str]) -> Iterator[tuple[Token, str]]:
    """Such as ", leaving stalls under water" or "after a pump failed", on a verb that both sentences have."""
    verbs = {stem for token in base if token.tag_.startswith("VB") for stem in content_stems(token.text)}
    last = max((token for token in main_verb(base).subtree if not token.is_punct), key=lambda token: token.i)
    if last.i < base[-1].i - 1 and not last.nbor().is_punct:
        return
    for verb in other:
        if verb == main_verb(other) or (verb.tag_.startswith("VB") and content_stems(verb.text) & verbs):
            for phrase in (_phrase(child) for child in verb.rights if child.dep_ in ("advcl", "prep")):
                is_set_off = phrase[0].nbor(-1).text == ","
                # A bare preposition belongs to its own verb.
                if _is_new(phrase, known) and (phrase.root.dep_ == "advcl" or content_stems(verb.text) & verbs):
                    yield last, f"{',' * is_set_off} {phrase.text}"


def _descriptions(base: Span, other: Span, known: frozenset[str]) -> Iterator[tuple[Token, str]]:
    """Such as ", a nurse," or ", who lives above it,", after a name that both sentences have."""
    for name in (token for token in other if token.tag_ == "NNP"):
        twin = next(
            (token for token in base if token.text == name.text and token.dep_ not in ("compound", "poss")), None
        )
        if twin is None or any(twin.rights):
            continue
        for phrase in (_phrase(child) for child in name.rights if child.dep_ in ("appos", "relcl")):
            if phrase[0].nbor(-1).text == "," and _is_new(phrase, known):
                yield twin, f", {phrase.text}{'' if twin.nbor().is_punct else ','}"


def _phrase(head: Token) -> Span:
    inside = [token.i for token in head.subtree if not token.is_punct or token.is_bracket] or [head.i]
    return head.doc[inside[0] : inside[-1] + 1]


def _is_new(phrase: Span, known: frozenset[str]) -> bool:
    stems = content_stems(phrase.text)
    return len(stems - known) >= max(_MIN_NEW, _MOSTLY_NEW * len(stems))


def _with(base: Span, additions: list[tuple[Token, str]]) -> str:
    after = {token.i: text for token, text in additions}
    return "".join(token.text + after.get(token.i, "") + token.whitespace_ for token in base).strip()
