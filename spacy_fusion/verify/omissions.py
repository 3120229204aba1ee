"""Checks that a rewrite which keeps a noun keeps what says which one is meant."""

import re
from collections.abc import Iterator, Sequence

from spacy.tokens import Doc, Token

from spacy_fusion.grammar import beside
from spacy_fusion.verify.syntax import is_copied, is_subject, same_words, stems

_ARTICLES = frozenset({"a", "an", "the", "this", "his", "her", "its", "their"})
_UNIVERSAL = frozenset({"all", "any", "every", "no", "most"})
_EVERYONE = frozenset({"anyone", "anybody", "anything", "everyone", "everybody", "everything"})
_EXCEPTION = re.compile(r"(\w+),? (not counting|except|excluding|apart from|other than|barring)\b")
_QUANTIFIERS = _UNIVERSAL | {"many", "few"}
_RANKS = frozenset({"only", "first", "second", "third", "fourth", "fifth", "last"})
_BOUNDS = frozenset({"since", "within", "in", "of", "among", "ever"})


def find_omission(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    kept = stems(*rewrite)
    for noun in (token for token in rewrite if token.tag_ in ("NN", "NNS") and token.dep_ != "compound"):
        originals = same_words(noun, sources)
        faults = [next(_omissions(noun, original, kept), None) for original in originals]
        if faults and all(faults):
            return faults[0]
    rules = (_promoted_clauses, _lost_exceptions, _lost_partners, _bare_titles)
    return next((fault for rule in rules for fault in rule(rewrite, sources)), None)


def _omissions(noun: Token, original: Token, kept: frozenset[str]) -> Iterator[str]:
    determiners = {child.lower_ for child in original.lefts if child.dep_ in ("det", "poss", "nummod")}
    # "Dogs that bite are put down" is not "dogs are put down".
    is_general = original.tag_ == "NNS" and not determiners and stems(original.head) == stems(noun.head)
    # What a study finds holds only for what it studied.
    is_finder = is_subject(noun) and any(child.dep_ == "ccomp" for child in noun.head.rights)
    if (is_general and original.dep_ != "pobj") or is_finder or _is_universal(original):
        for clause in (child for child in original.rights if child.dep_ in ("relcl", "acl")):
            lost = stems(*clause.subtree)
            opener = clause.left_edge
            is_restrictive = opener.doc[opener.i - 1].text != "," or opener.lower_ == "that"
            lost -= stems(original)
            if is_restrictive and lost and (lost.isdisjoint(kept) or (_is_universal(original) and not lost <= kept)):
                yield f'the rewrite has "{noun.text}" without the clause that says which'
    # The parser may miss the clause: in "most farms that flood grow rice" it takes "flood" for a noun.
    if _is_universal(original) and _is_narrowed(original) and stems(beside(original, 2)) - kept:
        yield f'the rewrite has "{noun.text}" without the clause that says which'
    if _is_ranked(noun) and _is_ranked(original):
        # "The oldest mill in Tarn" is not "the oldest mill".
        for word in _bounds_of_rank(original):
            if not stems(word) <= kept:
                yield f'the rewrite ranks "{noun.text}" without the "{word.text}" that limits the claim'
    if is_subject(noun) and is_subject(original) and stems(original.head) == stems(noun.head):
        if _is_owned(original) and not _is_owned(noun) and noun.left_edge.tag_ not in ("DT", "NNP"):
            yield f'the rewrite has "{noun.text}" without its owner'
        # What two things do together, one may not do alone.
        for other in original.conjuncts:
            if stems(other) and stems(other).isdisjoint(kept):
                yield f'the rewrite has "{noun.text}" as a subject without "{other.text}"'
    is_bare = noun.left_edge.tag_ not in ("DT", "PRP$", "CD") and not _is_owned(noun)
    needs_one = noun.tag_ == "NN" and noun.dep_ in ("nsubj", "nsubjpass", "dobj", "pobj")
    if needs_one and is_bare and determiners & _ARTICLES and not _follows_as_before(noun, original):
        yield f'the rewrite has "{noun.text}" without its article'


def _is_universal(noun: Token) -> bool:
    whole = noun.head.head if noun.head.lower_ == "of" else noun  # "most of the farms"
    is_quantified = not _UNIVERSAL.isdisjoint(token.lower_ for token in (whole, *whole.lefts))
    return is_quantified or noun.lower_ in _EVERYONE


def _is_narrowed(noun: Token) -> bool:
    return beside(noun, 1).lower_ in ("that", "which", "who")


def _is_owned(noun: Token) -> bool:
    return any(child.dep_ == "poss" for child in noun.lefts)


def _follows_as_before(noun: Token, original: Token) -> bool:
    """The parser may read the same words in two ways."""
    return is_copied(noun.doc[max(0, noun.left_edge.i - 2)], noun, original.doc.text) and noun.left_edge.i > 0


def _is_ranked(noun: Token) -> bool:
    before = noun.doc[noun.left_edge.i : noun.i]
    is_definite = _is_owned(noun) or any(child.lower_ == "the" for child in noun.lefts)
    return is_definite and any(word.tag_ in ("JJS", "RBS") or word.lower_ in _RANKS for word in before)


def _bounds_of_rank(noun: Token) -> Iterator[Token]:
    """Up to the next comma or clause. The parser may hang a closing "since 1990" on the verb."""
    for token in noun.doc[noun.i + 1 :]:
        is_next_clause = token.dep_ in ("mark", "cc") or token.tag_ == "WRB"
        if is_next_clause or (token.is_punct and token.whitespace_):
            return
        if not noun.is_ancestor(token) and _BOUNDS.isdisjoint(one.lower_ for one in (token, *token.ancestors)):
            return
        yield token


def _promoted_clauses(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ "Many farmers who sold up regret it" does not say that many farmers sold up."""
    for verb in (token for token in rewrite if token.dep_ == "ROOT" and stems(token)):
        originals = same_words(verb, sources)
        nouns = [one.head for one in originals if one.dep_ in ("relcl", "acl") and one.left_edge.i == one.head.i + 1]
        quantifiers = {noun.left_edge.lower_ for noun in nouns} & _QUANTIFIERS
        subjects = (child for child in verb.lefts if is_subject(child))
        if len(nouns) == len(originals) and any(subject.left_edge.lower_ in quantifiers for subject in subjects):
            yield f'the rewrite asserts "{verb.text}", which in its source only says who is meant'


def _lost_exceptions(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    kept = {token.text for token in rewrite}
    for noun, exception in (found for source in sources for found in _EXCEPTION.findall(source.text)):
        if noun in kept and exception not in rewrite.text:
            yield f'the rewrite has "{noun}" without the "{exception}" that limits it'


def _lost_partners(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """What named people did together, some of them may not have done alone."""
    for name in (token for token in rewrite if token.tag_ == "NNP" and is_subject(token)):
        for original in filter(is_subject, same_words(name, sources)):
            lost = [other for other in original.conjuncts if stems(other) - stems(*rewrite)]
            if lost and stems(name.head) and stems(original.head) == stems(name.head):
                yield f'the rewrite has "{name.text}" as a subject without "{lost[0].text}"'


def _bare_titles(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ "The King of Tarn" needs its article, as common nouns do."""
    for noun in (token for token in rewrite if token.tag_ == "NNP" and is_subject(token)):
        phrase = rewrite[noun.left_edge.i : noun.i + 1].text
        before = [word for source in sources for word in re.findall(rf"(\S*) ?\b{re.escape(phrase)}\b", source.text)]
        if before and all(word.lower() == "the" for word in before):
            yield f'the rewrite has "{noun.text}" without its article'
