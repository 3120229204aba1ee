"""Checks that each statement is as sure as in its source: as negated, hedged, conditional and attributed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from spacy.tokens import Doc, Token

from spacy_fusion.verify.syntax import is_copied, is_subject, stems, subject_of
from spacy_fusion.words import content_stems

Kind = Literal["negation", "hedge", "future", "condition", "speaker", "intent"]

_NEGATIONS = frozenset({"not", "n't", "never", "no", "neither", "nor", "nobody", "nothing", "none"})
_HEDGES = frozenset(
    {"may", "might", "could", "should", "must", "can", "allegedly", "reportedly", "apparently", "possibly"}
    | {"probably", "likely", "perhaps", "supposedly", "almost", "nearly", "arguably", "presumably"}
    | {"seemingly", "potentially", "partly", "largely", "mostly", "often", "sometimes", "usually", "typically"}
    | {"generally", "occasionally", "rarely", "seldom", "hardly", "barely"}
)
_FUTURES = frozenset({"will", "'ll", "wo", "shall", "would"})
_TENSES = ({"VBD", "VBZ"}, {"VBD", "VBP"})
_CONDITIONS = frozenset({"if", "unless", "whether"})
_SPEECH = content_stems("said tell told add announce confirm report explain state write wrote note reveal tweet")
# What follows one of these did happen.
_FACTIVE = content_stems(
    "begin began begun start continue manage go went gone keep kept end know knew known realise realize learn "
    "discover find found show shown see saw seen hear heard watch help force remember notice spend spent catch "
    "caught leave left make made mean meant"
)
# What follows "of", "with" or "from" after one of these may not have happened.
_DOUBTING = content_stems("accuse charge suspect suspicion allegation acquit clear prevent ban bar stop dream")
# A guard of one kind may be replaced by these: "will open" by "is due to open".
_STAND_INS: dict[Kind, tuple[Kind, ...]] = {"future": ("hedge", "intent")}


@dataclass(frozen=True)
class _Guard:
    """What keeps a statement from being plainly asserted."""

    kind: Kind
    cue: Token


def find_changed_scope(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    originals = [(token, _meaning(token)) for source in sources for token in source if _is_predicate(token)]
    for predicate in filter(_is_predicate, rewrite):
        meaning = _meaning(predicate)
        changes = [_change(predicate, original) for original, known in originals if meaning and known == meaning]
        if changes and all(changes):
            return changes[0]
    return None


def _change(predicate: Token, original: Token) -> str | None:
    is_retimed = {predicate.tag_, original.tag_} in _TENSES and predicate.lower_ != original.lower_
    if is_retimed and not stems(predicate) & _SPEECH:
        return f'the rewrite changes the tense of "{original.text}"'
    before, after = list(_guards(original)), list(_guards(predicate))
    for guard in before:
        if not any(_serves_for(new, guard) for new in after) and not is_copied(guard.cue, original, predicate.doc.text):
            return f'the rewrite has "{predicate.text}" without the "{guard.cue.text}" that qualifies it'
    for guard in after:
        is_new = guard.kind in ("negation", "speaker", "condition") and not any(
            _serves_for(guard, old) for old in before
        )
        if is_new and not is_copied(guard.cue, predicate, original.doc.text):
            return f'the rewrite puts "{predicate.text}" under "{guard.cue.text}", which its source does not'
    return None


def _serves_for(new: _Guard, old: _Guard) -> bool:
    if new.kind != old.kind:
        return new.kind in _STAND_INS.get(old.kind, ())
    if new.kind == "speaker":
        speakers = _speaker(new.cue), _speaker(old.cue)
        return not all(speakers) or not speakers[0].isdisjoint(speakers[1])
    return new.kind != "intent" or stems(new.cue) == stems(old.cue)


def _speaker(cue: Token) -> frozenset[str]:
    """Empty for a pronoun."""
    speaker = cue if cue.lower_ == "according" else subject_of(cue)
    return frozenset() if speaker is None else stems(*(token for token in speaker.subtree if token != cue))


def _guards(predicate: Token) -> Iterator[_Guard]:
    """Its own, and those of the clauses that it depends on. A relative clause stands by itself."""
    yield from _negations(predicate)
    token = predicate
    while True:
        yield from _qualifiers(token)
        if token.dep_ == "conj" and not any(is_subject(child) or _is_auxiliary(child) for child in token.children):
            token = token.head  # "may rise and fall"
        elif token.dep_ == "conj" and token.head.dep_ != "ROOT" and not _has_own_subject(token):
            token = token.head
            yield from (guard for guard in _guards(token) if guard.kind == "speaker")
            return
        elif (governor := _governor(token)) is not None:
            if stems(governor) & _SPEECH and token.dep_ != "xcomp":
                yield _Guard("speaker", governor)
            elif stems(governor) and not stems(governor) & _FACTIVE:
                yield _Guard("intent", governor)
            token = governor
        else:
            return


def _negations(predicate: Token) -> Iterator[_Guard]:
    for child in predicate.children:
        nearby = [child, *(child.lefts if child.dep_ in ("nsubj", "nsubjpass", "dobj", "attr", "advmod") else ())]
        yield from (_Guard("negation", token) for token in nearby if token.lower_ in _NEGATIONS)


def _qualifiers(verb: Token) -> Iterator[_Guard]:
    for child in verb.children:
        if child.lower_ in _HEDGES and child.dep_ in ("aux", "advmod"):
            yield _Guard("hedge", child)
        elif child.lower_ in _FUTURES and child.dep_ == "aux":
            yield _Guard("future", child)
        elif child.lower_ in _CONDITIONS:
            yield _Guard("condition", child)
        elif child.lower_ == "according" or (child.dep_ == "parataxis" and stems(child) & _SPEECH):
            yield _Guard("speaker", child)
        elif child.dep_ == "advcl":
            yield from (_Guard("condition", mark) for mark in child.lefts if mark.lower_ in ("if", "unless"))


def _governor(token: Token) -> Token | None:
    """The word whose complement `token` is: "hopes to win", "said it sank", "accused of lying", "a plan to sell"."""
    if token.dep_ in ("ccomp", "xcomp"):
        return token.head
    if token.dep_ == "acl" and any(child.lower_ in ("to", "that") for child in token.lefts):
        return token.head
    if token.dep_ == "pcomp" and stems(token.head.head) & _DOUBTING:
        return token.head.head
    return None


def _has_own_subject(verb: Token) -> bool:
    return any(map(is_subject, verb.children))


def _is_auxiliary(token: Token) -> bool:
    return token.dep_.startswith("aux")


def _is_predicate(token: Token) -> bool:
    return token.tag_.startswith("VB") and token.dep_ not in ("amod", "compound", "prep") and not _is_auxiliary(token)


def _meaning(predicate: Token) -> frozenset[str]:
    """The verb, or what "is" or "has" leads to."""
    return stems(predicate) or stems(*(child for child in predicate.rights if child.dep_ in ("attr", "acomp", "dobj")))
