"""Checks that a rewrite is a whole sentence, which says nothing twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy.tokens import Doc

from spacy_fusion.verify.syntax import is_copied, is_subject, is_verb, same_words, stems, subject_of
from spacy_fusion.words import STOP_WORDS, words

_FINITE_TAGS = frozenset({"VBD", "VBZ", "VBP", "MD"})
_NEEDS_MORE = frozenset({"a", "an", "the", "and", "or", "but", "because", "than", "its", "their"})


def find_disfluency(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    rules = (
        _repetitions,
        _fragments,
        _lost_objects,
        _lost_verbs,
        _lost_passives,
        _lost_conjunctions,
        _mismatched_verbs,
    )
    return next((fault for rule in rules for fault in rule(rewrite, sources)), None)


def _repetitions(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    allowed = sum((_phrases(source.text) for source in sources), Counter())
    for phrase, count in _phrases(rewrite.text).items():
        if count > max(1, allowed[phrase]):
            yield f'the rewrite repeats "{phrase}"'
    said = Counter(stems(token) for token in rewrite if is_verb(token))
    known = Counter(stems(token) for source in sources for token in source)
    for verb in filter(is_verb, rewrite):
        if said[stems(verb)] > max(1, known[stems(verb)]):
            yield f'the rewrite repeats "{verb.text}"'


def _phrases(text: str) -> Counter[str]:
    """Each two content words in a row."""
    content = [word for word in words(text) if word not in STOP_WORDS]
    return Counter(map(" ".join, pairwise(content)))


def _fragments(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    last = words(rewrite.text)[-1]
    if last in _NEEDS_MORE and all(words(source.text)[-1:] != [last] for source in sources):
        yield f'the rewrite breaks off at "{last}"'
    if not _has_main_clause(rewrite) and all(map(_has_main_clause, sources)):
        yield "the rewrite is not a whole sentence"


def _has_main_clause(doc: Doc) -> bool:
    roots = (token for token in doc if token.dep_ == "ROOT")
    return any(
        any(map(is_subject, root.children)) or any(child.dep_ in ("expl", "csubj") for child in root.children)
        for root in roots
        if root.tag_ == "VBN" or any(token.tag_ in _FINITE_TAGS for token in (root, *root.children))
    )


def _lost_objects(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """A cut just after a verb leaves "the board has approved"."""
    for verb in filter(is_verb, rewrite):
        if any(child.dep_ not in ("punct", "cc", "conj") for child in verb.rights) or verb.dep_ in ("relcl", "conj"):
            continue
        if any(child.dep_ in ("auxpass", "ccomp", "dobj") for child in verb.lefts) or subject_of(verb) is None:
            continue
        originals = same_words(verb, sources)
        had_object = originals and all(any(child.dep_ == "dobj" for child in one.rights) for one in originals)
        if had_object and (verb.i + 1 == len(rewrite) or rewrite[verb.i + 1].is_punct):
            yield f'the rewrite breaks off at "{verb.text}"'


def _lost_verbs(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """A cut just after a subject turns "left before Orr spoke" into "left before Orr"."""
    for noun in (token for token in rewrite if token.dep_ == "pobj" and stems(token)):
        originals = same_words(noun, sources)
        openers = [{one.lower_ for one in token.head.lefts if one.dep_ == "mark"} for token in originals]
        if originals and all(map(is_subject, originals)) and all(noun.head.lower_ in one for one in openers):
            yield f'the rewrite breaks off at "{noun.text}"'


def _lost_passives(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """The headline "Orr accused of theft" is no sentence, though the parser reads it as one."""
    for verb in (token for token in rewrite if token.dep_ == "ROOT" and is_verb(token)):
        originals = same_words(verb, sources)
        was_passive = originals and all(any(child.dep_ == "auxpass" for child in one.lefts) for one in originals)
        if was_passive and not any(child.dep_.startswith("aux") or child.dep_ == "dobj" for child in verb.children):
            yield f'the rewrite has "{verb.text}" without its auxiliary'


def _lost_conjunctions(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """A list that loses its end, as in "he rose, dressed.", or two clauses that lose their "so"."""
    for verb in (token for token in rewrite if token.tag_.startswith("VB")):
        follows_comma = rewrite[verb.left_edge.i - 1].text == ","
        if verb.dep_ == "conj" and follows_comma and all(one.i < verb.i for one in verb.conjuncts):
            is_listed = any(child.dep_ == "cc" for one in (verb, *verb.conjuncts) for child in one.children)
            originals = same_words(verb, sources)
            if not is_listed and any(one.i > token.i for token in originals for one in token.conjuncts):
                yield f'the rewrite breaks off its list at "{verb.text}"'
    for comma in (token for token in rewrite[1:-1] if token.text == "," and is_subject(token.nbor())):
        joined = (f"{comma.nbor(-1).text}, {word} {comma.nbor().text} " for word in ("and", "but", "so"))
        if any(join in source.text for join in joined for source in sources):
            yield "the rewrite runs two sentences together"


def _mismatched_verbs(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """As in "it collects data and comparing it"."""
    for verb in (token for token in rewrite if token.tag_ == "VBG" and token.dep_ == "conj"):
        is_alone = verb.left_edge == verb and verb.nbor(-1).tag_ == "CC" and verb.head.tag_ in ("VBZ", "VBD", "VBP")
        has_partner = any(token.tag_ == "VBG" for token in rewrite[: verb.i])
        if is_alone and not has_partner and not any(is_copied(verb.head, verb, source.text) for source in sources):
            yield f'the rewrite joins "{verb.text}" to "{verb.head.text}"'
