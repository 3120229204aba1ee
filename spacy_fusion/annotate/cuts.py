"""The parts of a statement that can go, and leave the rest true."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from spacy.tokens import Token

from spacy_fusion.grammar import BINDING, SET_OFF, beside, binds, is_time
from spacy_fusion.vocabulary import NEGATIONS, REPORTING_VERBS

# A phrase that opens with one of these can go.
_OPTIONAL_OPENERS = frozenset({"although", "amid", "as", "because", "despite", "following", "though"})
# One of these can go from an event, but not from a rule: "The alarm rings when the door opens".
_TIME_OPENERS = frozenset({"after", "before", "during", "when", "while"})
_LIMITING = frozenset({"first", "last", "only", "all", "every", "most", "record", "enough", "too"})
# These verbs need their "in", "on" or "at".
_PLACING = re.compile(r"put|plac|le(?:av|ft)|keep|kept|spen[dt]|blam|bas|focus|involv|aim|pin|set|lock")
_SPANS = frozenset({"days", "weeks", "months", "years", "seasons", "time", "career", "spell"})  # "four years at Tarn"
_UNCERTAIN = frozenset({"not", "n't", "n’t", "never", "no", "only", "will", "would", "may", "might", "could", "can"})
_PICTURE_NOTES = frozenset({"left", "right", "centre", "center", "above", "below", "pictured", "inset", "l", "r"})
_COMPLEMENTS = frozenset({"dobj", "attr", "acomp", "oprd", "prep", "agent", "auxpass"})


def asides(tokens: Sequence[Token]) -> Iterator[Token]:
    """Appositions and relative clauses between commas, with the commas."""
    for token in tokens:
        is_aside = token.dep_ in ("appos", "relcl", "acl") and token.head.i < token.i and not token.conjuncts
        start, end = token.left_edge.i, token.right_edge.i
        if token.tag_ == token.head.tag_ == "NNP" and token.head.left_edge.tag_ == "PRP$":
            continue  # "her Tarn, Kent, home"
        if is_aside and tokens[0].i < start and token.doc[start - 1].text in SET_OFF and not binds(token):
            if end >= tokens[-1].i or token.doc[end].text in SET_OFF:
                yield from token.doc[start - 1 : end + 1]
            elif token.doc[end + 1].text in SET_OFF and token.head.right_edge.i <= end + 1:
                yield from token.doc[start - 1 : end + 1 + _closes_only_this(token)]


def _closes_only_this(aside: Token) -> bool:
    """The comma after an aside stays where it also ends the phrase that holds it."""
    following = beside(aside.right_edge, 2)
    is_in_subject = any(one.dep_.startswith("nsubj") for one in (aside.head, *aside.head.ancestors))
    goes_on = aside.head.dep_ == "dobj" and following.tag_ in ("IN", "TO")  # "sent Orr, a baker, to prison"
    return is_in_subject or goes_on or following.tag_ in ("VBD", "VBZ", "VBP", "MD")


def picture_notes(tokens: Sequence[Token]) -> Iterator[Token]:
    return (token for held in _brackets(tokens) if held[1].lower_ in _PICTURE_NOTES for token in held)


def brackets(tokens: Sequence[Token]) -> Iterator[Token]:
    for held in _brackets(tokens):
        if all(token.lower_ not in NEGATIONS | BINDING | _UNCERTAIN for token in held):
            yield from held


def _brackets(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    for at, token in enumerate(tokens):
        if at and token.text == "(" and tokens[at - 1].whitespace_:
            inside = list(takewhile(lambda one: one.text not in "()", tokens[at + 1 :]))
            held = tokens[at : at + len(inside) + 2]
            if inside and held[-1].text == ")":
                yield held


def titles(tokens: Sequence[Token]) -> Iterator[Token]:
    """ "Harbour master" before "Ines Calloway", but not "a replica" before "Eiffel Tower"."""
    for title, first, second in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_name = first.tag_ == second.tag_ == "NNP" and first.text[0].isupper()
        if not (is_name and title.tag_ == "NN" and title.is_lower and title.whitespace_):
            continue
        holder = title.head if title.dep_ in ("compound", "nmod") else title
        is_before_name = holder.tag_ == "NNP" if holder != title else second.head == title and second.dep_ == "appos"
        phrase = title.doc[holder.left_edge.i : title.i + 1]
        # "the voice of the harbour Ivo Orr" has more title than the parser sees
        is_part = phrase.start > 0 and phrase[0].nbor(-1).lower_ in ("and", "or", "of")
        if is_before_name and not is_part and all(word.tag_ not in ("DT", "PRP$", "CC", "IN", "CD") for word in phrase):
            yield from phrase


def lead(verb: Token, subject: Token, tokens: Sequence[Token]) -> Iterator[Token]:
    """What comes before the subject, unless a pronoun after it may need it."""
    before = [token for token in tokens if token.i < subject.left_edge.i]
    heads = [token for token in before if token.head == verb and not token.is_punct]
    stands_alone = all(token.tag_ not in ("PRP", "PRP$") for token in tokens[len(before) :]) or all(
        token.tag_ != "NNP" and token.dep_ != "nsubj" for token in before if not is_time(token)
    )
    if heads and is_plain_fact(verb) and stands_alone and all(_is_optional(one) or _is_setting(one) for one in heads):
        yield from before


def _is_optional(phrase: Token) -> bool:
    opener = phrase.left_edge
    if phrase.dep_ not in ("advcl", "prep") or not phrase.head.tag_.startswith("VB") or binds(phrase):
        return False
    if opener.lower_ == "when":  # it often holds the news: "was out walking when a tree fell on him"
        return False
    if opener.lower_ in _TIME_OPENERS or (opener == phrase and phrase.tag_ == "VBG" and phrase.i < phrase.head.i):
        return tells_of_event(phrase.head)
    is_clause = phrase.dep_ == "advcl" or opener.lower_ != "as"  # "known as" needs what follows
    return opener.lower_ in _OPTIONAL_OPENERS and is_clause and beside(opener, 1).lower_ not in ("if", "though", "long")


def tails(verb: Token, tokens: Sequence[Token]) -> Iterator[set[Token]]:
    """The ways to stop early: each is all that follows some point."""
    held = set(tokens)
    for token in tokens:
        start = _tail_start(token) if token.i > verb.i else None
        if start is None or not _may_be_cut(token, [one for one in token.ancestors if one in held]):
            continue
        start -= token.doc[start - 1].text in SET_OFF
        if token.doc[start - 1].tag_ == "CC" or any(one.text == ":" for one in tokens if one.i < start):
            continue  # it would leave a list unfinished
        tail = [one for one in tokens if one.i >= start]
        if _ends_with_speaker(tail):
            continue
        # What follows must not hold the speaker, a condition, or the rest of an earlier phrase.
        outer = [one for one in tail if one.head.i < start and not one.is_punct and one != token]
        if all(one.dep_ in ("cc", "conj", "advcl", "prep", "npadvmod") for one in outer) and not any(
            map(binds, [token, *outer])
        ):
            yield set(tail)


def _ends_with_speaker(tail: Sequence[Token]) -> bool:
    """Wherever the parser hangs ", police said", it covers the whole sentence."""
    last_part = list(takewhile(lambda token: token.text != ",", reversed(tail)))
    is_report = any(token.lower_ in REPORTING_VERBS and token.tag_ in ("VBD", "VBZ") for token in last_part)
    return is_report and len(last_part) < len(tail) and last_part[-1].tag_ not in ("CC", "IN", "WP", "WDT")


def _may_be_cut(phrase: Token, holders: Sequence[Token]) -> bool:
    """A shorter condition would promise more, and so would a shorter denial."""
    if any(binds(holder) for holder in holders if holder.dep_ in ("advcl", "prep", "ccomp")):
        return False
    is_finite = phrase.tag_ != "VB" or any(child.dep_.startswith("aux") for child in phrase.lefts)
    is_own_statement = (phrase.dep_ == "conj" and is_finite) or phrase.lower_ in ("adding", "saying")
    return is_own_statement or all(map(is_plain_fact, holders))


def _ends_aside(last: Token, verb: Token) -> bool:
    holders = takewhile(lambda token: token != verb, (last, *last.ancestors))
    return any(token.dep_ in ("appos", "relcl") for token in holders)


def _tail_start(token: Token) -> int | None:
    edge = token.left_edge
    before = token.doc[edge.i - 1]
    if token.dep_ == "conj" and token.tag_.startswith("VB"):
        shares_object = token.head.i + 1 == before.i  # "built and sold boats"
        is_one_act = token.tag_ == "VBG"  # "stop guests taking off their shoes and sleeping"
        return before.i if before.lower_ in ("and", "but") and not (shares_object or is_one_act) else None
    is_set_off = before.text in SET_OFF and token.dep_ in ("advcl", "prep") and token.head.tag_.startswith("VB")
    if is_set_off and token.dep_ == "prep" and _ends_aside(beside(before, -1), token.head):
        is_set_off = False  # the comma is the aside's: "sent Orr, a baker, to prison"
    if before.dep_ == "ROOT" and before.tag_ == "VBD":
        return None  # "the story began after ..."
    if _is_optional(token) or (is_set_off and edge.lower_ not in _TIME_OPENERS and token.right_edge != token):
        return edge.i
    return edge.i if _is_setting(token) and _is_complete_before(token) else None


def _is_setting(token: Token) -> bool:
    """The time, named place or purpose of an event."""
    verb = _verb_of(token)
    if verb is None or not tells_of_event(verb) or token.head.lower_ in _SPANS:
        return False
    if token.dep_ == "prep" and token.lower_ in ("in", "on", "at", "near", "outside"):
        return any(child.dep_ == "pobj" and (child.tag_ == "NNP" or is_time(child)) for child in token.rights)
    if token.dep_ == "advcl":
        return token.left_edge.tag_ == "TO" and token.head == verb
    return token.lower_ == "ahead" or (token.dep_ in ("npadvmod", "advmod") and is_time(token))


def _verb_of(phrase: Token) -> Token | None:
    """The parser hangs a time or place on the verb's object as readily as on the verb."""
    holders = (one for one in phrase.ancestors if one.dep_ not in ("dobj", "pobj", "prep", "agent"))
    return next((one if one.tag_.startswith("VB") else None for one in holders), None)


def _is_complete_before(token: Token) -> bool:
    """ "Won the race in May" may lose its end, but not "lived in Tarn" or "the tallest tower in Tarn"."""
    verb = _verb_of(token) or token.head
    earlier = [child for child in verb.children if child.i < token.i]
    has_complement = any(
        child.dep_ in _COMPLEMENTS and (child.i > verb.i or is_time(token.right_edge)) for child in earlier
    )
    is_limited = any(
        word.tag_ in ("JJS", "RBS") or word.lower_ in _LIMITING for word in verb.doc[verb.left_edge.i : token.i]
    )
    is_state = any(child.dep_ == "acomp" for child in earlier)  # "was legal in Tarn"
    return has_complement and not (is_limited or is_state or _PLACING.match(verb.lower_))


def is_plain_fact(verb: Token) -> bool:
    """ "It will not open before May" cannot lose its end."""
    return all(child.lower_ not in _UNCERTAIN for child in verb.children)


def tells_of_event(verb: Token) -> bool:
    """The simple present tells of what holds, often only at some time or place: "The pass is closed in winter"."""
    helper = next((child for child in verb.lefts if child.dep_.startswith("aux") and child.tag_ != "TO"), None)
    finite = verb if helper is None else helper
    if finite.tag_ in ("VBZ", "VBP"):
        return helper is not None and (helper.dep_ == "aux" and verb.tag_ != "VB")
    if finite.tag_ == "VBD" or verb.dep_ == "ROOT":
        return finite.tag_ != "MD"
    holder = next((one for one in verb.ancestors if one.tag_.startswith("VB")), None)
    return finite.tag_ != "MD" and holder is not None and tells_of_event(holder)
