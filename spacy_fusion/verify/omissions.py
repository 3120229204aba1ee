"""Checks that a rewrite which keeps a noun keeps what says which one is meant."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc, Token

from spacy_fusion.verify.syntax import is_subject, stems

_ARTICLES = frozenset({"a", "an", "the", "this"})
_UNIVERSAL = frozenset({"all", "any", "every", "no", "most"})


def find_omission(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    kept = stems(*rewrite)
    for noun in (token for token in rewrite if token.tag_ in ("NN", "NNS") and token.dep_ != "compound"):
        originals = [token for source in sources for token in source if token.lower_ == noun.lower_]
        faults = [next(_omissions(noun, original, kept), None) for original in originals]
        if faults and all(faults):
            return faults[0]
    return None


def _omissions(noun: Token, original: Token, kept: frozenset[str]) -> Iterator[str]:
    determiners = {child.lower_ for child in original.lefts if child.dep_ in ("det", "poss", "nummod")}
    # "Dogs that bite are put down" is not "dogs are put down".
    is_general = original.tag_ == "NNS" and not determiners and stems(original.head) == stems(noun.head)
    if (is_general and original.dep_ != "pobj") or determiners & _UNIVERSAL:
        for clause in (child for child in original.rights if child.dep_ in ("relcl", "acl")):
            lost = stems(*clause.subtree)
            if clause.left_edge.i == original.i + 1 and lost and lost.isdisjoint(kept - stems(original)):
                yield f'the rewrite has "{noun.text}" without the clause that says which'
    if is_subject(noun) and is_subject(original) and stems(original.head) == stems(noun.head):
        # What two things do together, one may not do alone.
        for other in original.conjuncts:
            if stems(other) and stems(other).isdisjoint(kept):
                yield f'the rewrite has "{noun.text}" as a subject without "{other.text}"'
        is_bare = noun.left_edge.tag_ not in ("DT", "PRP$", "CD") and all(one.dep_ != "poss" for one in noun.lefts)
        if noun.tag_ == "NN" and is_bare and determiners & _ARTICLES:
            yield f'the rewrite has "{noun.text}" without its article'
