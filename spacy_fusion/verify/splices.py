"""Checks on the places where a rewrite passes from one source to another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from spacy.tokens import Doc, Token

from spacy_fusion.verify.syntax import (
    is_copied,
    is_description,
    is_subject,
    is_verb,
    same_verbs,
    same_words,
    stems,
    subject_of,
)
from spacy_fusion.vocabulary import REPORTING_VERBS

_PRONOUNS = frozenset({"he", "she", "it", "they", "his", "her", "its", "their"})
# A clause joined on by one of these stands by itself; "because" or "when" would claim more.
_LOOSE_JOINS = frozenset({"after", "while", "although", "though"})


def find_splice(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    rules = (_new_ties, _blended_events, _unsure_names, _unquoted_speech, _moved_participles, _run_ons)
    return next((fault for rule in rules for fault in rule(rewrite, sources)), None)


def find_mixing(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """A reason to doubt `rewrite`, or None. About half of the rewrites that have one are true."""
    rules = (_mixed_clauses, _later_first_names)
    return next((fault for rule in rules for fault in rule(rewrite, sources)), None)


def _new_ties(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """Each word must depend on one that shares a source with it."""
    vocabularies = [stems(*source) for source in sources]
    known = frozenset().union(*vocabularies)
    for index, source in enumerate(sources):
        others = [token for other in sources if other is not source for token in other if is_subject(token)]
        # A pronoun may stand for another source's subject, and "the striker" for one that is a name.
        if any(
            token.lower_ in _PRONOUNS and is_subject(token.head if token.dep_ == "poss" else token) for token in source
        ):
            vocabularies[index] |= stems(*others)
        elif any(is_subject(token) and is_description(token) for token in source):
            vocabularies[index] |= stems(*(token for token in others if token.tag_ == "NNP"))
    for word in rewrite:
        if word.dep_ == "compound" and word.tag_ == "NNP":
            continue  # part of a name, which the word rules check
        anchor = _anchor(word, known) if stems(word) & known else None
        if anchor is not None and not any(stems(word) & own and stems(anchor) & own for own in vocabularies):
            yield f'the rewrite ties "{word.text}" to "{anchor.text}", which no source does'


def _anchor(word: Token, known: frozenset[str]) -> Token | None:
    """The nearest source word that `word` says something about."""
    token = word
    while token.dep_ != "ROOT":
        if _is_loosely_joined(token):
            subject = subject_of(token)
            return subject if subject is not None and subject != word and stems(subject) & known else None
        token = token.head
        if stems(token) & known:
            return token
        # "is", "has" and verbs that the fuser chose relate their other words to their subject.
        subject = subject_of(token) if token.tag_.startswith("VB") else None
        if subject is not None and subject != word and stems(subject) & known:
            return subject
    return None


def _is_loosely_joined(token: Token) -> bool:
    if not token.tag_.startswith("VB"):
        return False
    marks = {child.lower_ for child in token.children if child.dep_ == "mark" or child.tag_ == "WRB"}
    is_participle = not marks and token.tag_ in ("VBG", "VBN") and not any(map(is_subject, token.children))
    # In "It failed, it leaked, and it sank", the parser makes one clause the complement of the next.
    is_listed = token.dep_ == "parataxis" or (token.dep_ == "ccomp" and token.i < token.head.i)
    if is_listed and not marks and REPORTING_VERBS.isdisjoint((token.lower_, token.head.lower_)):
        return True
    return token.dep_ == "conj" or (token.dep_ == "advcl" and (is_participle or not marks.isdisjoint(_LOOSE_JOINS)))


def _mixed_clauses(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """A model that changes source at a shared word writes a fluent clause, which is often false."""
    for head in _mixed_heads(rewrite, sources):
        yield f'the rewrite mixes its sources in the words around "{head.text}"'


def _blended_events(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """A verb with another subject or object is another event. The entailment model takes it for the same."""
    for head in _mixed_heads(rewrite, sources):
        for first, second in combinations(same_verbs(head, sources), 2):
            roles = zip(_participants(first), _participants(second), strict=True)
            if any(one and other and one.isdisjoint(other) for one, other in roles):
                yield f'the rewrite mixes its sources, which tell of two events with "{head.text}"'


def _participants(verb: Token) -> list[frozenset[str]]:
    objects = [child for child in verb.rights if child.dep_ == "dobj"]
    return [stems(*filter(is_subject, verb.lefts)), stems(*objects)]


def _mixed_heads(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[Token]:
    vocabularies = [stems(*source) for source in sources]
    parts: dict[Token, list[Token]] = defaultdict(list)
    for word in rewrite:
        if not _fills_out_name(word) and any(stems(word) & own for own in vocabularies):
            parts[next(filter(_heads_part, (word, *word.ancestors)))].append(word)
    for head, part in parts.items():
        if not any(stems(*part) <= own for own in vocabularies):
            yield head


def _fills_out_name(word: Token) -> bool:
    return word.dep_ in ("compound", "amod", "nmod") and any(
        holder.tag_ == "NNP" and holder.dep_ != "compound" for holder in (word.head, word.head.head)
    )


def _later_first_names(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """Writers give the full name first, so "Ada Orr" after a bare "Orr" may be someone else."""
    for verb in filter(is_verb, rewrite):
        name = subject_of(verb)
        if name is None or name.tag_ != "NNP" or name.i == 0 or name.nbor(-1).dep_ != "compound":
            continue
        full_name = rewrite[name.i - 1 : name.i + 1].text
        named_at = next((at for at, source in enumerate(sources) if full_name in source.text), 0)
        if same_verbs(verb, sources[:named_at]) and not same_verbs(verb, sources[named_at:]):
            yield f'the rewrite makes "{full_name}" the subject of "{verb.text}", which may be someone else'


def _heads_part(token: Token) -> bool:
    """A clause, its subject and an aside may each have a source of its own."""
    if is_subject(token):
        return _heads_part(token.head)
    follows_comma = token.doc[token.left_edge.i - 1].text == ","
    is_aside = token.dep_ in ("appos", "relcl") or (token.dep_ == "acl" and follows_comma)
    return token.dep_ == "ROOT" or is_aside or _is_loosely_joined(token)


def _unsure_names(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ "He" may take its name only from the subject of an earlier source."""
    for verb in filter(is_verb, rewrite):
        name = subject_of(verb)
        if name is None or name.tag_ != "NNP":
            continue
        originals = [
            (at, subject_of(token))
            for at, source in enumerate(sources)
            for token in source
            if is_verb(token) and stems(token) == stems(verb)
        ]
        is_pronoun = [
            pronoun is not None and pronoun.lower_ in _PRONOUNS and not _is_named_by(name, sources[:at], pronoun)
            for at, pronoun in originals
        ]
        if is_pronoun and all(is_pronoun):
            yield f'the rewrite makes "{name.text}" the subject of "{verb.text}", which may be someone else'


def _is_named_by(name: Token, earlier: Sequence[Doc], pronoun: Token) -> bool:
    subjects = [token for source in earlier for token in source if is_subject(token)]
    named = [*subjects, *(child for subject in subjects for child in subject.children), *pronoun.doc[: pronoun.i]]
    return stems(name) <= stems(*named)


def _unquoted_speech(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """A sentence from the middle of a long quotation names no speaker, but is still only someone's word."""
    if any(token.lower_ in REPORTING_VERBS or (token.is_quote and token.tag_ != "POS") for token in rewrite):
        return
    for source in (source for source in sources if source[0].is_quote):
        own = stems(*source) - stems(*(token for other in sources if other is not source for token in other))
        if not any(token.is_quote for token in source[1:-2]) and len(own & stems(*rewrite)) > 1:
            yield "the rewrite takes words out of their quotation"


def _moved_participles(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ ", forcing him out" tells what its own clause led to, and no other."""
    for verb in (token for token in rewrite if _is_closing_participle(token) and stems(token.head)):
        originals = same_words(verb, sources)
        is_moved = (_is_closing_participle(one) and not stems(verb.head) <= stems(*one.doc) for one in originals)
        if originals and all(is_moved):
            yield f'the rewrite ties "{verb.text}" to "{verb.head.text}", which no source does'


def _is_closing_participle(token: Token) -> bool:
    return token.tag_ == "VBG" and token.dep_ == "advcl" and token.head.i < token.i and token.left_edge == token


def _run_ons(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """Two sentences with only a comma or a closing quote between them. Three or more make a list."""
    for source in sources if len(sources) == 2 else ():
        verb = next((token.head for token in source if is_subject(token)), source[0])
        opening = source[: verb.i + 1].text.lower()
        is_clause = verb.i > 0 and verb.lower_ not in REPORTING_VERBS and verb.dep_ in ("ROOT", "ccomp")
        joins = (f"{mark} {one}" for mark in ",'" for one in (opening, opening.removeprefix("the ")))
        if is_clause and any(join in rewrite.text.lower() for join in joins):
            yield "the rewrite runs two sentences together"
    for dash in (token for token in rewrite[1:] if token.text in ("-", "--", "–", "—") and token.whitespace_):
        if dash.nbor(-1).whitespace_ and not any(is_copied(dash.nbor(-1), dash, source.text) for source in sources):
            yield "the rewrite runs two sentences together"
