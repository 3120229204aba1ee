"""A sentence as subjects and predicates: whole, with its optional parts cut, and as the statements that it holds."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from spacy.tokens import Span, Token

from spacy_fusion.annotate import cuts
from spacy_fusion.annotate.mentions import PRONOUNS, is_someone, is_thing, sure_pronouns_for
from spacy_fusion.grammar import SET_OFF, beside, binds, is_plain_opener
from spacy_fusion.vocabulary import CONNECTIVE, REPORTING_VERBS
from spacy_fusion.words import count_words, straighten_quotes

# A question, direct speech, the first person, or a label such as "Myth:", which qualifies all that follows.
_NOT_PLAIN = re.compile(r"[?!;]|\.['\"”’](?: \w|$)|,['’] |: ?['‘]|^['\"“‘]|\b(?:I|[Ww]e)\b|^(?:\S+ ){0,4}\S+: ")
_MARK_OR_ORDINAL = re.compile(r"[\[:]|(?:First|Second|Third)(?:ly)?, ")  # these make sense only at a sentence's start
# A clause that opens with one of these did happen, if the main one did.
_FACTIVE_OPENERS = frozenset({"after", "as", "because", "when", "while", "although", "though"})
_DASH = re.compile(" -+ | – |—")
_MIN_WORDS = 4


@dataclass(frozen=True)
class Subject:
    text: str
    head: str
    pronoun: str | None  # itself, if it is one
    pronouns: frozenset[str]  # those that could stand for it, and for nothing else in its sentence
    is_definite: bool
    name: tuple[str, ...]  # its words less any title, if it is one name


@dataclass(frozen=True)
class Clause:
    """No text here ends in a full stop."""

    text: str
    continuing: str  # the same, as it is written in mid-sentence
    is_report: bool
    last_thing: str | None  # its last word, if that is the verb's object and no person
    last_name: tuple[str, ...]  # the name with which it ends
    people: frozenset[str]  # whom "he" or "she" could stand for
    subject: Subject | None = None
    up_to_verb: str = ""
    predicate: str = ""
    description: str | None = None  # "a nurse", of "She is a nurse"
    is_speech: bool = False  # whether the main verb itself reports
    is_command: bool = False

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


@dataclass(frozen=True)
class _Statement:
    verb: Token
    noun: Token | None  # its subject, which may stand with another verb
    tokens: Sequence[Token]


def trimmings(text: str, span: Span, origin: int, names: Set[str]) -> list[Clause]:
    """The whole sentence first and the shortest last. `origin` is where `text` starts in the span's Doc.

    `names` keep their capital whatever the tagger says.
    """
    if (main := _main_statement(text, span, origin)) is None:
        return []
    whole = _clause(main, set(), names)
    return list(dict.fromkeys([whole, *sorted(_trimmed(main, names), key=lambda clause: -len(clause.text))]))


def side_statements(text: str, span: Span, origin: int, names: Set[str]) -> list[Clause]:
    """What the sentence asserts besides its main clause, each as a clause of its own."""
    if (main := _main_statement(text, span, origin)) is None:
        return []
    sides = (side for token in main.tokens if (side := _side_statement(token, main)) and _stands_alone(side, main))
    return list(dict.fromkeys(clause for side in sides for clause in _trimmed(side, names) if clause.subject))


def _main_statement(text: str, span: Span, origin: int) -> _Statement | None:
    tokens = [token for token in span if not token.is_space]
    roots = [token for token in tokens if token.dep_ == "ROOT" or not span.start <= token.head.i < span.end]
    if _NOT_PLAIN.search(text) or _MARK_OR_ORDINAL.match(text) or not _is_balanced(text) or len(roots) != 1:
        return None
    connective = CONNECTIVE.match(text)
    tokens = [token for token in tokens if token.idx - origin >= (connective.end() if connective else 0)]
    tokens = tokens[:-1] if tokens and tokens[-1].text == "." else tokens
    (root,) = roots
    return (
        _Statement(root, _subject_of(root), tokens) if root in tokens and root.tag_.startswith(("VB", "MD")) else None
    )


def _side_statement(verb: Token, main: _Statement) -> _Statement | None:
    if not verb.tag_.startswith("VB") or verb == main.verb:
        return None
    own, noun = [token for token in main.tokens if verb == token or verb.is_ancestor(token)], _subject_of(verb)
    opener = own[0]
    if verb.dep_ == "relcl" and opener == noun and noun.lower_ == "who" and beside(noun, -1).text in SET_OFF:
        if any(token.text == "," for token in own[:-1]):  # the clause may end there, and the sentence go on
            return None
        return _with_subject(verb, verb.head, own[1:]) if verb.head.tag_ == "NNP" or verb.head == main.noun else None
    if verb.dep_ == "advcl" and verb.head == main.verb and opener.lower_ in _FACTIVE_OPENERS:
        happened = cuts.tells_of_event(main.verb) and noun is not None and noun.left_edge == own[1]
        own = own[1:] if happened else []
    elif verb not in main.verb.conjuncts or verb.dep_ != "conj" or beside(opener, -1).lower_ not in ("and", "but"):
        return None
    if not own or main.noun is None:
        return None
    if noun is None:  # "was hurt and taken away" would need its "was" again
        is_finite = _has_auxiliary(verb) or (not _has_auxiliary(main.verb) and verb.tag_ == main.verb.tag_)
        is_next = verb.head == main.verb and opener.tag_.startswith(("VB", "MD", "RB"))
        return _with_subject(verb, main.noun, own) if is_finite and is_next else None
    if noun.lower_ in sure_pronouns_for(main.noun) and noun == own[0]:
        return _with_subject(verb, main.noun, own[1:])
    return _Statement(verb, noun, own)


def _with_subject(verb: Token, noun: Token, predicate: Sequence[Token]) -> _Statement:
    phrase = (token for token in noun.subtree if token.i < predicate[0].i)
    before_aside = []
    for token in phrase:
        if token.i > noun.i and (token.text in SET_OFF or token.text == "("):
            break
        before_aside.append(token)
    return _Statement(verb, noun, [*before_aside, *predicate])


def _stands_alone(side: _Statement, main: _Statement) -> bool:
    """A speaker, doubt or condition in the rest of the sentence may cover it too, and a pronoun may point there."""
    rest = [token for token in main.tokens if token not in side.tokens]
    is_covered = any(_is_reporting(token) or binds(token) or token.text in "'\"‘’“”" for token in rest)
    has_pronoun = any(token.tag_ in ("PRP", "PRP$") for token in side.tokens)
    keeps_people = side.noun == main.noun and _people(rest) <= _people(side.tokens)
    is_asserted = side.verb.dep_ == "relcl" or cuts.is_plain_fact(main.verb)
    return is_asserted and not is_covered and (keeps_people or not has_pronoun)


def _trimmed(statement: _Statement, names: Set[str]) -> Iterator[Clause]:
    verb, tokens = statement.verb, statement.tokens
    notes = set(cuts.picture_notes(tokens))
    if _is_cleft(statement):
        yield _clause(statement, notes, names)
        return
    asides = {token for token in cuts.asides(tokens) if verb.dep_ != "relcl" or token.i > verb.right_edge.i}
    asides |= {*notes, *cuts.brackets(tokens)}
    if statement.noun is not None:
        asides.update(cuts.lead(verb, statement.noun, tokens))
    for tail in [set(), *cuts.tails(verb, tokens)]:
        for cut in (notes, asides, asides | set(cuts.titles(tokens))):
            if verb not in cut and statement.noun not in cut:
                clause = _clause(statement, cut | tail, names)
                if count_words(clause.text) >= _MIN_WORDS and _is_well_cut(clause.text, _text(tokens)):
                    yield clause


def _is_cleft(statement: _Statement) -> bool:
    """ "It was the flood, in May, which closed the mill" needs its end."""
    is_opened = statement.noun is not None and statement.noun.lower_ == "it" and statement.verb.lower_ in ("is", "was")
    return is_opened and any(token.lower_ in ("that", "which", "who") for token in statement.tokens)


def _is_balanced(text: str) -> bool:
    return straighten_quotes(text).count('"') % 2 == 0 and text.count("(") == text.count(")")


def _is_well_cut(text: str, whole: str) -> bool:
    """A cut must not fall between a pair of marks, or inside a word such as "co-wrote"."""
    if any(found not in whole for found in re.findall(r" -\w+|\w+-(?= |$)", text)):
        return False
    opened, closed = (len(re.findall(mark, straighten_quotes(text))) for mark in (r"(?<!\S)'\w", r"\S'(?!\w)"))
    dashes, all_dashes = (len(_DASH.findall(one)) for one in (text, whole))
    return _is_balanced(text) and opened <= closed and (dashes % 2 == 0 or all_dashes % 2 == 1)


def _subject_of(verb: Token) -> Token | None:
    return next((child for child in verb.lefts if child.dep_.startswith("nsubj")), None)


def _has_auxiliary(verb: Token) -> bool:
    return any(child.dep_.startswith("aux") and child.tag_ != "TO" for child in verb.lefts)


def _is_reporting(token: Token) -> bool:
    return token.lower_ in REPORTING_VERBS and token.tag_.startswith("VB")


def _people(tokens: Iterable[Token]) -> frozenset[str]:
    heads = (token for token in tokens if token.dep_ not in ("compound", "nmod"))
    return frozenset(token.text for token in heads if is_someone(token) or _is_name_of_anyone(token))


def _is_name_of_anyone(token: Token) -> bool:
    is_setting = token.dep_ == "npadvmod" or (token.dep_ == "pobj" and token.head.lower_ in ("in", "on", "near"))
    return token.tag_ == "NNP" and not is_setting and token.left_edge.lower_ != "the"


def _clause(statement: _Statement, cut: Set[Token], names: Set[str]) -> Clause:
    verb, noun = statement.verb, statement.noun
    tokens = [token for token in statement.tokens if token not in cut]
    continuing = _text(tokens)
    if is_plain_opener(tokens[0]) and tokens[0].text not in names:
        continuing = continuing[0].lower() + continuing[1:]
    text = continuing[0].upper() + continuing[1:] if continuing.partition(" ")[0].islower() else _text(tokens)
    last = tokens[-1]
    last_thing = last.text if is_thing(last) and last.head == verb else None
    last_name = _name(last) if last.dep_ in ("dobj", "pobj", "appos") else ()
    outline = (text, continuing, any(map(_is_reporting, tokens)), last_thing, last_name, _people(tokens))
    # In "It sank, police said", the root's subject is not what the sentence is about.
    if noun is None or noun not in tokens or any(child.dep_ == "ccomp" for child in verb.lefts):
        return Clause(*outline, is_command=noun is None and verb.tag_ == "VB" and verb.dep_ == "ROOT")
    predicated = set(verb.subtree) if noun.is_ancestor(verb) else set()
    phrase = [token for token in noun.subtree if token in tokens and token not in predicated]
    end = 1 + tokens.index(phrase[-1])
    predicate = _text(tokens[end:])
    if not predicate[:1].isalpha():  # "He's" cannot be parted
        return Clause(*outline)
    up_to_verb = text[: len(_text(tokens[:end]))]
    description = _description(verb, tokens[end:])
    return Clause(*outline, _subject(noun, phrase, verb), up_to_verb, predicate, description, _is_reporting(verb))


def _subject(noun: Token, phrase: Sequence[Token], verb: Token) -> Subject:
    # "It is thought that" and "it is hard to" have no referent.
    is_empty = noun.lower_ == "it" and any(child.dep_ in ("ccomp", "xcomp") for child in verb.rights)
    pronoun = noun.lower_ if noun.lower_ in PRONOUNS and not is_empty else None
    is_definite = noun.tag_.startswith("NNP") or phrase[0].lower_ == "the"
    pronouns = frozenset({pronoun}) if pronoun else sure_pronouns_for(noun)
    name = next((_name(one) for one in noun.rights if one.dep_ == "appos" and one.left_edge.i == noun.i + 1), ())
    return Subject(_text(phrase), noun.text, pronoun, pronouns, is_definite, name or _name(noun))


def _name(head: Token) -> tuple[str, ...]:
    """Empty for "the Tarn Times" and for "Orr and Lind"."""
    if head.tag_ != "NNP" or head.conjuncts or any(child.tag_ in ("DT", "PRP$", "POS") for child in head.children):
        return ()
    start = head.i
    while start > head.left_edge.i and head.doc[start - 1].tag_ == "NNP":
        start -= 1
    return tuple(token.text for token in head.doc[start : head.i + 1])


def _description(verb: Token, predicate: Sequence[Token]) -> str | None:
    complements: Set[str] = {child.dep_ for child in verb.rights if child in predicate and not child.is_punct}
    is_described = verb.lower_ == "is" and predicate[0] == verb and complements == {"attr"}
    return _text(predicate[1:]) if is_described and predicate[1].lower_ in ("a", "an", "the") else None


def _text(tokens: Sequence[Token]) -> str:
    parts = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        is_cut = following is not None and following.i > token.i + 1
        is_closed_up = following is not None and (following.text in ",.:)" or following.tag_ == "POS")
        parts.append(token.text + (" " * (not is_closed_up) if is_cut else token.whitespace_))
    return "".join(parts).strip(" ,")
