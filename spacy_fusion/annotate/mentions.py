"""What each sentence mentions, and what it is about."""

import re
from collections.abc import Iterable
from dataclasses import replace

from spacy.tokens import Span, Token

from spacy_fusion.records import Mentions
from spacy_fusion.words import content_stems, tidy

PRONOUNS = frozenset({"he", "she", "it", "they"})
_POSSESSORS = {"his": "he", "her": "she", "its": "it", "their": "they"}
# Sharing one of these says nothing about what two sentences have in common.
_VAGUE_NOUNS = content_stems(
    "time day week month year today tonight yesterday tomorrow morning night thing way part lot percent mr mrs "
    "ms dr monday tuesday wednesday thursday friday saturday sunday"
)
_OF_PLACE_OR_TIME = frozenset({"in", "at", "on", "near", "across", "since", "until", "during", "before", "after"})
_PERSON = re.compile(
    r"\w+(?:er|or|ist|ian|ant|ent|ee|man)|man|boy|girl|child|baby|son|wife|husband|uncle|aunt|cousin|friend|victim|"
    r"suspect|judge|coach|chief|boss|nurse|colleague|rival|king|queen"
)
_PEOPLE = frozenset({"people", "police", "children", "men", "women", "staff", "troops", "officials", "fans", "guests"})
SPEECH_VERBS = frozenset({"said", "says", "say", "told", "reported", "added"})


def find_mentions(sentence: Span) -> Mentions:
    if not len(sentence):
        return Mentions()
    verb = main_verb(sentence)
    nouns = [token for token in sentence if _is_participant(token) or token.dep_ == "attr"]
    mentions = Mentions(
        _noun_stems(sentence),
        predicate=_predicate(verb),
        people=_noun_stems([*filter(is_someone, nouns), *filter(_ends_a_name, sentence)]),
        groups=_noun_stems(noun for noun in nouns if _pronouns_for(noun) == {"they"} or noun.dep_.startswith("nsubj")),
    )
    subject = next((child for child in verb.children if child.dep_.startswith("nsubj")), None)
    if subject is None:
        return mentions
    if subject.lower_ in PRONOUNS:
        return replace(mentions, pronoun_subject=subject.lower_)
    phrase = [subject, *(child for child in subject.children if child.dep_ in ("poss", "appos"))]
    possessor = next((_POSSESSORS[token.lower_] for token in phrase if token.lower_ in _POSSESSORS), None)
    name = [token for token in subject.lefts if token.dep_ == "compound"] + [subject]
    is_named = verb == sentence.root and "he" in sure_pronouns_for(subject) and all(one.is_title for one in name)
    return replace(
        mentions,
        subjects=_noun_stems(phrase),
        pronoun_subject=possessor,
        subject_pronouns=_pronouns_for(subject),
        name=tidy(subject.doc[name[0].left_edge.i : subject.i + 1].text) if is_named else None,
    )


def _noun_stems(tokens: Iterable[Token]) -> frozenset[str]:
    return content_stems(tidy(" ".join(token.text for token in tokens if token.tag_.startswith("NN")))) - _VAGUE_NOUNS


def main_verb(sentence: Span) -> Token:
    verb = sentence.root
    if verb.lower_ in SPEECH_VERBS:  # "The ferry sank, police said" is about the ferry
        return next((child for child in verb.children if child.dep_ == "ccomp"), verb)
    return verb


def _predicate(verb: Token) -> frozenset[str]:
    complements = (child.text for child in verb.rights if child.dep_ in ("attr", "acomp", "dobj"))
    return content_stems(tidy(verb.text)) or content_stems(tidy(" ".join(complements)))


def sure_pronouns_for(subject: Token) -> frozenset[str]:
    """The pronouns that fit a subject, and nothing else in its sentence."""
    own = set(subject.subtree)
    rivals = [token for token in subject.sent if token not in own and _is_participant(token)]
    if _pronouns_for(subject) == {"they"}:
        return frozenset() if any(_pronouns_for(rival) == {"they"} for rival in rivals) else frozenset({"they"})
    if subject.tag_ == "NN":
        return frozenset() if any(rival.tag_ in ("NN", "NNP") for rival in rivals) else frozenset({"it"})
    has_two_names = any(child.dep_ == "compound" and child.tag_.startswith("NNP") for child in subject.lefts)
    is_person = subject.tag_ == "NNP" and has_two_names and subject.left_edge.lower_ != "the"
    has_rival = any(rival.tag_ in ("NNP", "PRP") or is_someone(rival) for rival in rivals)
    return frozenset({"he", "she"}) if is_person and not has_rival else frozenset()


def _is_participant(token: Token) -> bool:
    is_setting = token.dep_ == "pobj" and token.head.lower_ in _OF_PLACE_OR_TIME
    is_head = token.tag_.startswith(("NN", "PRP")) and token.dep_ not in ("compound", "npadvmod", "attr")
    return is_head and not is_setting and token.tag_ != "PRP$"


def _ends_a_name(token: Token) -> bool:
    is_setting = token.dep_ == "npadvmod" or (token.dep_ == "pobj" and token.head.lower_ in _OF_PLACE_OR_TIME)
    goes_on = token.i + 1 < len(token.doc) and token.nbor().tag_.startswith("NN")
    return token.tag_ == "NNP" and not is_setting and not goes_on


def is_thing(noun: Token) -> bool:
    """A common noun that "which" is sure to fit."""
    return (
        noun.tag_ in ("NN", "NNS")
        and _PERSON.fullmatch(noun.lower_.removesuffix("s")) is None
        and noun.lower_ not in _PEOPLE
    )


def is_someone(noun: Token) -> bool:
    """A guess that errs towards yes: "his wife" and "a driver" are people."""
    return noun.tag_ == "NN" and _PERSON.fullmatch(noun.lower_) is not None


def _pronouns_for(noun: Token) -> frozenset[str]:
    if noun.tag_ in ("NNS", "NNPS") or noun.conjuncts:
        return frozenset({"they"})
    return frozenset({"he", "she", "it"}) if noun.tag_ in ("NN", "NNP") else frozenset()
