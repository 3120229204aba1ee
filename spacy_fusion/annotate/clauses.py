"""A sentence as a subject and a predicate, whole and with its optional parts cut."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from spacy.tokens import Span, Token

from spacy_fusion.annotate.mentions import PRONOUNS, is_thing, sure_pronouns_for
from spacy_fusion.vocabulary import CONNECTIVE, DATE_WORDS, REPORTING_VERBS
from spacy_fusion.words import count_words, straighten_quotes

_SET_OFF = frozenset({",", "-", "--", "–", "—"})
# A clause that opens with one of these can go, and what is left is still true.
_OPTIONAL_OPENERS = frozenset(
    {"after", "although", "amid", "as", "because", "before", "despite", "during", "following", "though", "when"}
    | {"while"}
)
# What is left without one of these is not.
_BINDING = frozenset(
    {"according", "assuming", "barring", "depending", "except", "excluding", "if", "pending", "provided", "should"}
    | {"subject", "under", "unless", "until", "whether", "without"}
)
_LIMITING = frozenset({"first", "last", "only", "all", "every", "most", "record", "enough", "too"})
_PLACING = frozenset({"put", "puts", "place", "placed", "leave", "leaves", "left", "keep", "kept", "spend", "spent"})
_TIME = re.compile(r"(?:19|20)\d\d|morning|afternoon|evening|night|week|weekend|month|year|season|summer|winter")
_UNCERTAIN = frozenset({"not", "n't", "n’t", "never", "no", "only", "will", "would", "may", "might", "could", "can"})
# An adjective such as "Syrian" keeps its capital anywhere.
_OF_A_PEOPLE = re.compile(r"\w+(?:an|ish|ese|i)|French|Dutch|Greek|Swiss|Czech|Arab")
_PICTURE_NOTES = frozenset({"left", "right", "centre", "center", "above", "below", "pictured", "inset"})
_COMPLEMENTS = frozenset({"dobj", "attr", "acomp", "oprd", "prep", "agent", "auxpass"})
_MIN_WORDS = 4


@dataclass(frozen=True)
class Subject:
    text: str
    head: str
    pronoun: str | None  # itself, if it is one
    pronouns: frozenset[str]  # those that could stand for it, and for nothing else in its sentence
    is_definite: bool


@dataclass(frozen=True)
class Clause:
    """No text here ends in a full stop."""

    text: str
    continuing: str  # the same, as it is written in mid-sentence
    is_report: bool
    last_thing: str | None  # its last word, if that is the verb's object and no person
    subject: Subject | None = None
    up_to_verb: str = ""
    predicate: str = ""
    description: str | None = None  # "a nurse", of "She is a nurse"

    @property
    def opens_with_subject(self) -> bool:
        return self.subject is not None and self.up_to_verb.lower() == self.subject.text.lower()

    @property
    def is_compound(self) -> bool:
        return re.search(r", | (?:and|but|as|after|before|when|while|because|who|that) ", self.predicate) is not None

    @property
    def takes_aside(self) -> bool:
        """An aside must come straight after the noun that it is about."""
        return self.subject is not None and not self.subject.pronoun and self.up_to_verb.endswith(self.subject.head)


def trimmings(text: str, span: Span, origin: int, names: Set[str]) -> list[Clause]:
    """The whole sentence first and the shortest last. `origin` is where `text` starts in the span's Doc.

    `names` keep their capital whatever the tagger says.
    """
    tokens = [token for token in span if not token.is_space]
    roots = [token for token in tokens if token.dep_ == "ROOT" or not span.start <= token.head.i < span.end]
    if not tokens or not _is_plain_statement(text) or len(roots) != 1 or not roots[0].tag_.startswith(("VB", "MD")):
        return []
    root = roots[0]
    connective = CONNECTIVE.match(text)
    tokens = [token for token in tokens if token.idx - origin >= (connective.end() if connective else 0)]
    tokens = tokens[:-1] if tokens and tokens[-1].text == "." else tokens
    if root not in tokens:
        return []
    asides, lead, tails = (
        {*_asides(tokens), *_picture_notes(tokens)},
        set(_lead(root, tokens)),
        list(_tails(root, tokens)),
    )
    cuts = [set(), asides, *tails, *(asides | lead | tail for tail in [set(), *tails])]
    whole, *trimmed = (_clause([token for token in tokens if token not in cut], root, names) for cut in cuts)
    usable = (one for one in trimmed if count_words(one.text) >= _MIN_WORDS and _is_balanced(one.text))
    return list(dict.fromkeys([whole, *sorted(usable, key=lambda clause: -len(clause.text))]))


def is_plain_opener(token: Token) -> bool:
    """Whether a word has its capital only because it comes first."""
    is_name = token.tag_.startswith("NNP") or (token.tag_ == "JJ" and _OF_A_PEOPLE.fullmatch(token.text))
    return token.is_title and token.text != "I" and not is_name


def _is_plain_statement(text: str) -> bool:
    return re.search(
        r"[?!;]|\.['\"”’](?: \w|$)|,['’] |: ?['‘]|^['\"“‘]|\b(?:I|[Ww]e)\b", text
    ) is None and _is_balanced(text)


def _is_balanced(text: str) -> bool:
    return straighten_quotes(text).count('"') % 2 == 0 and text.count("(") == text.count(")")


def _asides(tokens: Sequence[Token]) -> Iterator[Token]:
    """Appositions and relative clauses between commas, with the commas."""
    for token in tokens:
        is_aside = token.dep_ in ("appos", "relcl", "acl") and token.head.i < token.i and not token.conjuncts
        start, end = token.left_edge.i, token.right_edge.i
        if is_aside and tokens[0].i < start and token.doc[start - 1].text in _SET_OFF and not _binds(token):
            if end >= tokens[-1].i or token.doc[end].text in _SET_OFF:
                yield from token.doc[start - 1 : end + 1]
            elif token.doc[end + 1].text in _SET_OFF and token.head.right_edge.i <= end + 1:
                yield from token.doc[start - 1 : end + 1 + _closes_only_this(token)]


def _picture_notes(tokens: Sequence[Token]) -> Iterator[Token]:
    for opening, note, closing in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if opening.text + closing.text == "()" and note.lower_ in _PICTURE_NOTES:
            yield from (opening, note, closing)


def _closes_only_this(aside: Token) -> bool:
    """The comma after an aside stays where it also ends the phrase that holds it."""
    holder = aside.head
    return holder.dep_.startswith("nsubj") or any(one.dep_.startswith("nsubj") for one in holder.ancestors)


def _lead(root: Token, tokens: Sequence[Token]) -> Iterator[Token]:
    """What comes before the subject, if a comma sets it off."""
    subject = _subject_of(root)
    before = [token for token in tokens if subject is not None and token.i < subject.left_edge.i]
    heads = [token for token in before if token.head == root and not token.is_punct]
    is_optional = all(head.dep_ in ("prep", "advcl") and head.left_edge.lower_ in _OPTIONAL_OPENERS for head in heads)
    if before and before[-1].text == "," and is_optional and _is_plain_fact(root) and _stands_alone(tokens, before):
        yield from before


def _stands_alone(tokens: Sequence[Token], lead: Sequence[Token]) -> bool:
    return all(token.tag_ not in ("PRP", "PRP$") for token in tokens[len(lead) :])


def _tails(root: Token, tokens: Sequence[Token]) -> Iterator[set[Token]]:
    """The ways to stop early: each is all that follows some point."""
    for token in tokens:
        start = _tail_start(token) if token.i > root.i else None
        if start is None or not all(_is_plain_fact(one) or token.dep_ == "conj" for one in token.ancestors):
            continue
        if token.doc[start - 1].tag_ == "CC":
            continue
        start -= token.doc[start - 1].text in _SET_OFF
        tail = [one for one in tokens if one.i >= start]
        # What follows must not hold the speaker, a condition, or the rest of an earlier phrase.
        outer = [one for one in tail if one.head.i < start and not one.is_punct and one != token]
        if all(one.dep_ in ("cc", "conj", "advcl", "prep", "npadvmod") for one in outer) and not any(
            map(_binds, [token, *outer])
        ):
            yield set(tail)


def _tail_start(token: Token) -> int | None:
    edge = token.left_edge
    before = token.doc[edge.i - 1]
    if token.dep_ == "conj" and token.tag_.startswith("VB"):
        shares_object = token.head.i + 1 == before.i  # "built and sold boats"
        return before.i if before.lower_ in ("and", "but") and not shares_object else None
    if token.dep_ in ("advcl", "prep") and token.head.tag_.startswith("VB"):
        is_clause = token.dep_ == "advcl" or edge.lower_ != "as"  # "known as" needs what follows
        if (edge.lower_ in _OPTIONAL_OPENERS and is_clause) or before.text in _SET_OFF:
            return edge.i
    return edge.i if _is_setting(token) and _is_complete_before(token) else None


def _is_setting(token: Token) -> bool:
    """A time, a named place or a purpose."""
    if token.dep_ == "prep" and token.lower_ in ("in", "on", "at"):
        return any(child.dep_ == "pobj" and (child.tag_ == "NNP" or _is_time(child)) for child in token.rights)
    if token.dep_ == "advcl":
        return token.left_edge.tag_ == "TO"
    return token.lower_ == "ahead" or (token.dep_ == "npadvmod" and _is_time(token))


def _is_time(token: Token) -> bool:
    return token.text in DATE_WORDS or _TIME.fullmatch(token.lower_) is not None


def _is_complete_before(token: Token) -> bool:
    """ "Won the race in May" may lose its end, but not "lives in Tarn" or "the tallest tower in Tarn"."""
    verb = token.head
    earlier = [child for child in verb.children if child.i < token.i]
    has_complement = any(
        child.dep_ in _COMPLEMENTS and (child.i > verb.i or _is_time(token.right_edge)) for child in earlier
    )
    is_limited = any(
        word.tag_ in ("JJS", "RBS") or word.lower_ in _LIMITING for word in verb.doc[verb.left_edge.i : token.i]
    )
    return verb.tag_.startswith("VB") and verb.lower_ not in _PLACING and has_complement and not is_limited


def _binds(token: Token) -> bool:
    return token.left_edge.lower_ in _BINDING or token.lower_ in _BINDING


def _is_plain_fact(verb: Token) -> bool:
    """ "It will not open before May" cannot lose its end."""
    return all(child.lower_ not in _UNCERTAIN for child in verb.children)


def _subject_of(verb: Token) -> Token | None:
    return next((child for child in verb.lefts if child.dep_.startswith("nsubj")), None)


def _clause(tokens: Sequence[Token], root: Token, names: Set[str]) -> Clause:
    continuing = _text(tokens)
    if is_plain_opener(tokens[0]) and tokens[0].text not in names:
        continuing = continuing[0].lower() + continuing[1:]
    text = continuing[0].upper() + continuing[1:] if continuing.partition(" ")[0].islower() else _text(tokens)
    noun = _subject_of(root)
    is_report = any(token.lower_ in REPORTING_VERBS and token.tag_.startswith("VB") for token in tokens)
    last_thing = tokens[-1].text if is_thing(tokens[-1]) and tokens[-1].head.dep_ == "ROOT" else None
    # In "It sank, police said", the root's subject is not what the sentence is about.
    if noun is None or noun not in tokens or any(child.dep_ == "ccomp" for child in root.lefts):
        return Clause(text, continuing, is_report, last_thing)
    phrase = set(noun.subtree)
    end = 1 + max(at for at, token in enumerate(tokens) if token in phrase)
    predicate = _text(tokens[end:])
    if not predicate[:1].isalpha():  # "He's" cannot be parted
        return Clause(text, continuing, is_report, last_thing)
    up_to_verb = text[: len(_text(tokens[:end]))]
    subject = _subject(noun, [token for token in tokens if token in phrase], root)
    return Clause(
        text, continuing, is_report, last_thing, subject, up_to_verb, predicate, _description(root, tokens[end:])
    )


def _subject(noun: Token, phrase: Sequence[Token], verb: Token) -> Subject:
    # "It is thought that" and "it is hard to" have no referent.
    is_empty = noun.lower_ == "it" and any(child.dep_ in ("ccomp", "xcomp") for child in verb.rights)
    pronoun = noun.lower_ if noun.lower_ in PRONOUNS and not is_empty else None
    is_definite = noun.tag_.startswith("NNP") or phrase[0].lower_ == "the"
    return Subject(
        _text(phrase), noun.text, pronoun, frozenset({pronoun}) if pronoun else sure_pronouns_for(noun), is_definite
    )


def _description(root: Token, predicate: Sequence[Token]) -> str | None:
    complements: Set[str] = {child.dep_ for child in root.rights if child in predicate and not child.is_punct}
    is_described = root.lower_ == "is" and predicate[0] == root and complements == {"attr"}
    return _text(predicate[1:]) if is_described and predicate[1].lower_ in ("a", "an", "the") else None


def _text(tokens: Sequence[Token]) -> str:
    parts = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        is_cut = following is not None and following.i > token.i + 1
        parts.append(token.text + (" " * (not following.is_punct) if following and is_cut else token.whitespace_))
    return "".join(parts).strip(" ,")
