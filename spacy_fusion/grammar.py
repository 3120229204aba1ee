"""What both the grafts and the checks ask of a parsed word."""

import re

from spacy.tokens import Token

from spacy_fusion.vocabulary import DATE_WORDS

SET_OFF = frozenset({",", "-", "--", "–", "—"})
# What is left without one of these is not true.
BINDING = frozenset(
    {"according", "assuming", "barring", "depending", "except", "excluding", "if", "pending", "provided", "should"}
    | {"once", "subject", "under", "unless", "until", "whether", "without"}
)
_TIME = re.compile(r"(?:19|20)\d\d|morning|afternoon|evening|night|week|weekend|month|year|season|summer|winter|ago")
# An adjective such as "Syrian" keeps its capital anywhere.
_OF_A_PEOPLE = re.compile(r"\w+(?:an|ish|ese|i)|French|Dutch|Greek|Swiss|Czech|Arab")


def beside(token: Token, offset: int) -> Token:
    """Unlike `nbor`, it stops at the text's first or last token."""
    return token.doc[min(max(token.i + offset, 0), len(token.doc) - 1)]


def binds(token: Token) -> bool:
    return token.left_edge.lower_ in BINDING or token.lower_ in BINDING


def is_time(token: Token) -> bool:
    return token.text in DATE_WORDS or _TIME.fullmatch(token.lower_) is not None


def is_plain_opener(token: Token) -> bool:
    """Whether a word has its capital only because it comes first."""
    is_name = token.tag_.startswith("NNP") or (token.tag_ == "JJ" and _OF_A_PEOPLE.fullmatch(token.text))
    # The tagger takes the name in "Baker, who rowed, won" for a common noun.
    is_name = is_name or (token.tag_ == "NN" and token.doc[token.i + 1 : token.i + 2].text == ",")
    return token.is_title and token.text != "I" and (not is_name or token.text == "Former")
