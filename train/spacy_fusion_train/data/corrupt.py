"""FactCC's corruptions (Kryściński et al. 2020): faithful claims from a row, and an edit that makes each one false."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from spacy_fusion.errors import InputError
from spacy_fusion.files import replacing_file
from spacy_fusion.loader import Loader
from spacy_fusion.words import STOP_WORDS, cased_words, content_stems, count_words, straighten_quotes, words
from spacy_fusion_train.data.claims import ClaimPair, ClaimRow, Kind, Origin
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.parallel import parallel_map

_MAX_NOVEL_WORDS = 2
_MIN_CLAIM_WORDS = 8
# References are what a fuser's output looks like, so they give more pairs.
_MAX_PAIRS: dict[Origin, int] = {"reference": 2, "source": 1}
# Nearly any claim can take a "not" and few can lose one. At this rate the two happen about as often.
_ADDED_NEGATION_RATE = 0.13
_NOISY_SHARE = 0.5
_NOISE_RATE = 0.05
_DELETION_SHARE = 0.8

_ENTITY_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("PERSON", "ORG", "NORP", "FAC", "GPE", "LOC", "PRODUCT", "WORK_OF_ART", "EVENT"), "entity"),
    **dict.fromkeys(("PERCENT", "MONEY", "QUANTITY", "CARDINAL"), "number"),
    **dict.fromkeys(("DATE", "TIME"), "date"),
}
# A person's subject, object, possessive and reflexive.
_PERSONS = (
    ("he", "him", "his", "himself"),
    ("she", "her", "her", "herself"),
    ("they", "them", "their", "themselves"),
    ("we", "us", "our", "ourselves"),
    ("you", "you", "your", "yourself"),
    ("I", "me", "my", "myself"),
)
_SUBJECT, _OBJECT, _POSSESSIVE = range(3)
_AGREE_ALIKE = ({"he", "she"}, {"they", "we", "you"})
_AGREES_WITH_ANY = re.compile(r"'(?:d|ll)\b| (?:\w+ed|said|told|had|did|can|will|may|might|must|[cw]ould|should)\b")

_NEGATIVE = re.compile(r"\b(?:no|not|never|nor|none|cannot|without)\b|n't\b", re.IGNORECASE)
_NEGATED = re.compile(
    r"\b(am|is|are|was|were|has|have|had|do|does|did|can?|could|will|wo|would|should|may|might|must)"
    r"(?: ?not|n't)(?= (?!only|just)\w)"
)
# "Have" is an auxiliary only before a participle.
_NEGATABLE = re.compile(
    r"\b(?:is|are|was|were|can|could|will|would|should|may|might|must|ha(?:s|ve|d)(?= \w+e[dn]\b))(?= \w)"
)
_CONTRACTED = {"can": "can't", "will": "won't", "may": "may not", "might": "might not", "must": "must not"}
_UNCONTRACTED = {"ca": "can", "wo": "will"}

_CLAUSE_END = re.compile(r";| --|,(?= (?:and|but|which|who|while|where|after|including|according to) )")
_SECOND_CLAUSE = re.compile(r"(?:;|, but|, while) (\w.*)")
_NAME_PADDING = re.compile(r"^the |'s?$", re.IGNORECASE)
_WORD = re.compile(r"\w+")


class Entity(NamedTuple):
    text: str
    label: str
    start: int


class Edit(NamedTuple):
    kind: Kind
    start: int
    end: int
    replacement: str


def write_claims(rows: Iterable[Row], output: Path, *, seed: int, workers: int | None = None) -> Counter[Kind]:
    """Write the rows' pairs of claims, and count them by their kind of edit."""
    counts: Counter[Kind] = Counter()
    with replacing_file(output) as partial_path, partial_path.open("w", encoding="utf-8") as stream:
        for row in parallel_map(partial(corrupt_row, seed=seed), rows, workers=workers, label="Corrupting"):
            if row.pairs:
                stream.write(row.model_dump_json() + "\n")
                counts.update(pair.kind for pair in row.pairs)
        if not counts:
            raise InputError("No row has a claim that can be edited; give rows with names, numbers or pronouns.")
    return counts


def corrupt_row(row: Row, seed: int) -> ClaimRow:
    """The result depends on the row and the seed alone, not on its neighbours or the number of workers."""
    generator = random.Random(f"{seed}:{row.sources}:{row.target}")
    texts = [straighten_quotes(text) for text in (*row.sources, row.target)]
    *sources, target = texts
    *in_sources, in_target = (_entities(doc) for doc in _recognizer().pipe(texts))
    substitutes = [entity for entities in in_sources for entity in entities]

    def edits_of(claim: str, entities: Sequence[Entity]) -> list[Edit]:
        edits = [*entity_edits(claim, entities, substitutes), *pronoun_edits(claim, sources), *removed_negations(claim)]
        return edits + (list(added_negations(claim)) if generator.random() < _ADDED_NEGATION_RATE else [])

    excerpts = [one for parts in zip(sources, in_sources, strict=True) for one in _excerpts(*parts)]
    generator.shuffle(excerpts)
    candidates: dict[Origin, list[tuple[str, list[Entity]]]] = {
        "reference": [(target, in_target)] if is_supported(row) else [],
        "source": excerpts[:2],
    }
    pairs = []
    for origin, claims in candidates.items():
        drawn = [(claim, edit) for claim, entities in claims for edit in _draw(edits_of(claim, entities), generator)]
        pairs += [make_pair(claim, edit, origin, generator) for claim, edit in drawn[: _MAX_PAIRS[origin]]]
    return ClaimRow(sources=row.sources, pairs=tuple(pairs))


def is_supported(row: Row) -> bool:
    """Mined references often say things that their sources do not, and those must not be taught as faithful."""
    sources, target = straighten_quotes(" ".join(row.sources)), straighten_quotes(row.target)
    known = set(words(sources))
    # The first word has a capital anyway, and may be a name.
    names = (word.lower() for word in cased_words(target) if not word.islower() and word.lower() not in STOP_WORDS)
    return (
        known.issuperset(names)
        and len(content_stems(target) - content_stems(sources)) <= _MAX_NOVEL_WORDS
        and bool(_NEGATIVE.search(sources) or not _NEGATIVE.search(target))
    )


def entity_edits(claim: str, entities: Sequence[Entity], substitutes: Sequence[Entity]) -> Iterator[Edit]:
    """Each name, number or date for another of its kind from the sources, and of its very label if there is one."""
    # A claim that names something twice would give itself away with no look at the sources.
    unused = [other for other in substitutes if other.text.lower() not in claim.lower()]
    for entity in entities:
        kind = _ENTITY_KINDS[entity.label]
        others = [one for one in unused if _ENTITY_KINDS[one.label] == kind and _differ(entity.text, one.text, kind)]
        for other in [one for one in others if one.label == entity.label] or others:
            yield Edit(kind, entity.start, entity.start + len(entity.text), other.text)


def pronoun_edits(claim: str, sources: Sequence[str]) -> Iterator[Edit]:
    """Each pronoun for another of its case, where the sources show which person is meant."""
    known = {word.lower() for word in cased_words(" ".join(sources)) if word != "US"}
    mentioned = [forms for forms in _PERSONS if not known.isdisjoint(map(str.lower, forms))]
    # News seldom says "you" or "my", so one out of nowhere would give the label away.
    substitutes = [forms for forms in _PERSONS if forms in mentioned or forms[_SUBJECT] in ("he", "she", "they")]
    for match in _WORD.finditer(claim):
        word, rest = match[0].lower(), claim[match.end() :]
        person = next((forms for forms in mentioned if word in map(str.lower, forms)), None)
        # Only its place tells the case of "you".
        if person is None or word == "you" or match[0] == "US":
            continue
        case = [form.lower() for form in person].index(word)
        if word == "her":
            following = re.match(r" (\w+)", rest)
            case = _POSSESSIVE if following and following[1] not in STOP_WORDS - {"own"} else _OBJECT
        for other in (forms[case] for forms in substitutes if forms is not person):
            # "They is" would be wrong by its grammar alone.
            if case != _SUBJECT or _AGREES_WITH_ANY.match(rest) or any({word, other} <= one for one in _AGREE_ALIKE):
                yield Edit("pronoun", *match.span(), other)


def added_negations(claim: str) -> Iterator[Edit]:
    if not _NEGATIVE.search(claim):
        for match in _NEGATABLE.finditer(claim):
            for negated in (f"{match[0]} not", _CONTRACTED.get(match[0], f"{match[0]}n't")):
                yield Edit("negation added", *match.span(), negated)


def removed_negations(claim: str) -> Iterator[Edit]:
    for match in _NEGATED.finditer(claim):
        yield Edit("negation removed", *match.span(), _UNCONTRACTED.get(match[1], match[1]))


def make_pair(claim: str, edit: Edit, origin: Origin, generator: random.Random) -> ClaimPair:
    before, original, after = claim[: edit.start], claim[edit.start : edit.end], claim[edit.end :]
    if generator.random() < _NOISY_SHARE:
        before, after = add_noise(before, generator), add_noise(after, generator)
    replacement = edit.replacement if before else edit.replacement[0].upper() + edit.replacement[1:]
    return ClaimPair(
        origin=origin,
        kind=edit.kind,
        faithful=before + original + after,
        corrupt=before + replacement + after,
        edit_start=len(before),
        wrong_from=len(before) + _first_evidence(edit, before, original, after),
    )


def add_noise(text: str, generator: random.Random) -> str:
    """Delete or double a few words. Those at either end stay, since they may touch the edit; so do negations."""

    def noisy(match: re.Match[str]) -> str:
        if _NEGATIVE.search(match[0]) or generator.random() >= _NOISE_RATE:
            return match[0]
        return "" if generator.random() < _DELETION_SHARE else match[0] * 2

    return re.sub(r"(?<=\S )\S+ (?=\S)", noisy, text)


def _first_evidence(edit: Edit, before: str, original: str, after: str) -> int:
    """How far past the edit's start a prefix must reach to be certainly wrong."""
    new = edit.replacement
    if edit.kind == "negation removed":  # "is" could still go on with "not"
        return len(new) + 1
    if edit.kind != "negation added" and not content_stems(before):
        # A sentence may open with anybody; it goes wrong once something is said of them.
        said = [word.start() for word in _WORD.finditer(after) if word[0].lower() not in STOP_WORDS][:2]
        return len(new) + said[-1] if said else len((new + after).rstrip()) - 1
    shared = sum(takewhile(bool, map(str.__eq__, original.lower(), new.lower())))
    if edit.kind == "negation added":
        return shared + (new[shared] == " ")
    harmless = STOP_WORDS.union(words(original))
    telling = next((word.start() for word in _WORD.finditer(new) if word[0].lower() not in harmless), 0)
    return min(max(shared, telling), len(new) - 1)


def _draw(edits: Sequence[Edit], generator: random.Random) -> list[Edit]:
    """One edit of each kind, in a random order: names would otherwise crowd out the rest."""
    shuffled = generator.sample(edits, len(edits))
    by_kind = list({edit.kind: edit for edit in shuffled}.values())
    return generator.sample(by_kind, len(by_kind))


def _differ(one: str, other: str, kind: Kind) -> bool:
    first, second = content_stems(one), content_stems(other)
    if one.lower() in other.lower() or other.lower() in one.lower() or first <= second or second <= first:
        return False
    # "Ann Lee" and "Dr Lee" may be one person, but "two days" and "five days" differ.
    return kind != "entity" or first.isdisjoint(second)


def _excerpts(source: str, entities: Sequence[Entity]) -> Iterator[tuple[str, list[Entity]]]:
    """The sentence and its outer clauses, each with its entities."""
    spans = [(0, len(source)), *((0, match.start()) for match in _CLAUSE_END.finditer(source))]
    spans += [match.span(1) for match in _SECOND_CLAUSE.finditer(source)]
    for start, end in spans:
        text = source[start:end] + "." * (end < len(source))
        if count_words(text) >= _MIN_CLAIM_WORDS:
            inside = (one for one in entities if start <= one.start <= end - len(one.text))
            yield text, [one._replace(start=one.start - start) for one in inside]


def _entities(doc: Doc) -> list[Entity]:
    found = []
    for span in doc.ents:
        if span.label_ in _ENTITY_KINDS:
            text = _NAME_PADDING.sub("", span.text) if _ENTITY_KINDS[span.label_] == "entity" else span.text
            if _WORD.search(text):
                found.append(Entity(text, span.label_, span.start_char + span.text.index(text)))
    return found


@cache
def _recognizer() -> Language:
    return Loader().entity_recognizer()
