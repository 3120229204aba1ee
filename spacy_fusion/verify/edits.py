"""A check that a rewrite is made by plain edits: whole optional phrases are cut, and whole statements joined.

The other checks list what may go wrong. This one lists what may be done, and so also stops faults with no name.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from spacy.tokens import Doc, Token

from spacy_fusion.grammar import SET_OFF, binds, is_plain_opener, is_time
from spacy_fusion.verify.alignment import origins
from spacy_fusion.verify.syntax import is_subject
from spacy_fusion.vocabulary import DATE_WORDS, HONORIFICS, REPORTING_VERBS
from spacy_fusion.words import has_words

_JOINS = frozenset({"and", "but", "while", "after", "who", "which", "that"})
_PRONOUNS = frozenset({"he", "she", "it", "they", "him", "her", "them"})
_ALWAYS_OPTIONAL = frozenset({"appos", "cc", "dep", "intj", "parataxis", "preconj"})
_GLUE = frozenset({"det", "poss", "aux", "auxpass"})
_OF_SEQUENCE = frozenset({"after", "ahead", "despite", "during", "following"})
_OF_SETTING = frozenset({"in", "on", "at", "near", "from", "during"})
_COMPLEMENTS = frozenset({"dobj", "attr", "acomp", "oprd", "prep", "agent", "ccomp", "xcomp", "auxpass"})

Place = tuple[int, int]  # a source's identity and a token's index, since tokens of two Docs must not compare equal
Kept = Mapping[Place, Token]  # the rewrite's word for each source token that it has


def find_free_edit(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    copied = origins(rewrite, sources)
    kept = {_place(origin): word for word, origin in copied.items() if origin is not None}
    rules = (_insertions(copied), _cuts(sources, kept), _seams(copied), _openings(copied))
    return next((fault for rule in rules for fault in rule), None)


def _place(token: Token) -> Place:
    return id(token.doc), token.i


def _insertions(copied: Mapping[Token, Token | None]) -> Iterator[str]:
    for word, origin in copied.items():
        is_glue = word.lower_ in _JOINS | _PRONOUNS or word.dep_.startswith("aux") or word.tag_ == "DT"
        if origin is None and not (is_glue and word.tag_ != "MD"):
            yield f'the rewrite brings in "{word.text}"'


def _cuts(sources: Sequence[Doc], kept: Kept) -> Iterator[str]:
    for token in (token for source in sources for token in source if has_words(token.text)):
        is_kept, has_head = _place(token) in kept, _place(token.head) in kept
        if has_head and not is_kept and not _is_optional(token, kept):
            yield f'the rewrite has "{token.head.text}" without "{token.text}"'
        elif is_kept and not has_head and not _stands_alone(token, kept):
            yield f'the rewrite has "{token.text}" without "{token.head.text}"'


def _is_optional(token: Token, kept: Kept) -> bool:
    head, role = token.head, token.dep_
    is_set_off = token.doc[token.left_edge.i - 1].text in SET_OFF | {"("}
    is_scope = token.i == 0 and token.tag_ == "NNP" and token.nbor().text == ":"  # "Tarn: Ferries are free."
    if binds(token) or is_scope:
        return False
    stand_ins = (child for child in kept[_place(head)].children if child.dep_ == role)
    if any(role in _GLUE or child.lower_ in _PRONOUNS for child in stand_ins):
        return True
    # The other checks see to a subject that is replaced, and to a lost negation or hedge.
    if role in _ALWAYS_OPTIONAL or role == "advmod" or (role == "npadvmod" and is_time(token)):
        return True
    if head.dep_ == "relcl" and (is_subject(token) or role == "auxpass") and _place(head.head) in kept:
        # "repairs that are expected" may lose both words, but not one alone
        is_reduced = all(_place(one) not in kept for one in head.lefts if is_subject(one) or one.dep_ == "auxpass")
        return (is_reduced and head.tag_ == "VBN") or (
            is_subject(token) and kept[_place(head)].dep_ in ("ROOT", "conj")
        )
    if is_subject(token):
        return True
    if role == "compound" and token.tag_ == head.tag_ == "NNP" and token.text not in HONORIFICS:
        # Another first name makes another person.
        return all(one.text in token.doc.text for one in kept[_place(head)].lefts if one.dep_ == "compound")
    if role in ("compound", "nmod", "amod"):
        is_any_one = role == "amod" and head.left_edge.lower_ in ("a", "an")
        return is_any_one or (head.tag_ == "NNP" and (role != "amod" or head.dep_ != "compound"))
    if role == "ccomp":  # how the parser reads a clause or a label before the main one
        return token.i < head.i and head.lower_ not in REPORTING_VERBS
    if role in ("relcl", "acl"):
        return is_set_off or head.left_edge.lower_ in ("a", "an")
    if role == "conj":
        return token.tag_.startswith("VB") and token.tag_ != "VBG"
    if role == "aux":
        return token.lower_ == "had"
    if role == "mark":
        return token.lower_ == "that" or _place(head.head) not in kept
    if role in ("prep", "advcl"):
        rest = (child for child in head.children if _place(child) in kept and child.dep_ in _COMPLEMENTS)
        is_complete = not head.tag_.startswith("VB") or any(rest)
        is_clause = role == "advcl" and token.left_edge.lower_ != "when" and head.dep_ != "relcl"
        return is_complete and (is_clause or _is_setting(token) or (is_set_off and head.i < token.i))
    return False


def _is_setting(phrase: Token) -> bool:
    named = (child for child in phrase.rights if child.tag_ in ("NNP", "CD") or child.text in DATE_WORDS)
    return phrase.lower_ in _OF_SEQUENCE or (phrase.lower_ in _OF_SETTING and any(named))


def _stands_alone(token: Token, kept: Kept) -> bool:
    """A statement, a subject or a name may be taken out of its sentence, and a joining word may be used again."""
    if token.tag_.startswith("VB"):
        openers = (child for child in token.lefts if child.dep_ == "mark" or child.tag_ == "WRB")
        is_finite = token.tag_ in ("VBD", "VBZ", "VBP") or any(one.dep_.startswith("aux") for one in token.lefts)
        return (
            is_finite
            and token.dep_ in ("conj", "advcl", "relcl", "ccomp")
            and all(_place(one) not in kept for one in openers)
        )
    return is_subject(token) or token.tag_ == "NNP" or token.lower_ in _JOINS | _PRONOUNS


def _seams(copied: Mapping[Token, Token | None]) -> Iterator[str]:
    """Where the rewrite turns to another source, or goes back in one, a statement or its predicate must begin."""
    words = [(word, origin) for word, origin in copied.items() if origin is not None and word.lower_ not in _JOINS]
    for (last_word, last), (word, origin) in pairwise(words):
        if origin.doc is last.doc and origin.i > last.i:
            continue
        between = {token.lower_ for token in word.doc[last_word.i + 1 : word.i]}
        is_joined = not between.isdisjoint(_JOINS | {";"})
        follows_subject = any(map(is_subject, (last_word, *last_word.ancestors)))
        is_first_name = word.dep_ == "compound" and word.head.text in last.doc.text
        if origin.tag_ == "NNP" and (is_first_name or last_word.dep_ in ("compound", "nmod")):
            continue  # a title or first name, which the word rules check
        takes_predicate = (is_joined or follows_subject) and _opens_predicate(origin)
        if not (takes_predicate or (is_joined and _opens_statement(origin))):
            yield f'the rewrite goes from "{last_word.text}" to "{word.text}", which no source does'


def _openings(copied: Mapping[Token, Token | None]) -> Iterator[str]:
    """A source that is joined to another must be a statement, and stay in its quotation marks."""
    sources = {id(origin.doc): origin.doc for origin in copied.values() if origin is not None}
    for word, origin in copied.items():
        if origin is None or len(sources) == 1:
            continue
        if origin.dep_ == "ROOT" and not origin.tag_.startswith("VB"):
            yield f'the rewrite joins "{word.text}" on as if it were a statement'
        if origin.i == 1 and origin.doc[0].is_quote and not word.doc[word.i - 1].is_quote:
            yield "the rewrite takes words out of their quotation"
        if origin.i == 0 and word.i > 1 and is_plain_opener(origin) and word.is_title:
            yield f'the rewrite keeps the capital of "{word.text}" in mid-sentence'


def _opens_predicate(token: Token) -> bool:
    verb = token.head if token.dep_ in ("aux", "auxpass", "advmod", "neg") else token
    has_subject = any(map(is_subject, verb.lefts)) or verb.dep_ == "conj"
    return (
        verb.tag_.startswith("VB")
        and has_subject
        and not any(is_subject(one) and one.i > token.i for one in verb.lefts)
    )


def _opens_statement(token: Token) -> bool:
    """It is in a subject, or in a phrase before the main clause's."""
    holders = (token, *token.ancestors)
    return any(is_subject(one) or (one.head.dep_ == "ROOT" and one.i < one.head.i) for one in holders)
