"""Checks on a rewrite's parse. Its words may all be in the sources and still be joined up wrongly."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc, Token

from spacy_fusion.numerals import is_number
from spacy_fusion.verify.syntax import is_copied, is_subject, is_verb, stems, subject_of
from spacy_fusion.vocabulary import DATE_WORDS, REPORTING_VERBS

_PRONOUNS = frozenset({"he", "she", "it", "they", "his", "her", "its", "their"})
# A clause joined on by one of these stands by itself; "because" or "when" would claim more.
_LOOSE_JOINS = frozenset({"after", "while", "although", "though"})
_TIGHT_JOINS = frozenset({"as", "because", "since", "so", "when", "before", "until"})
_DEFINITE = frozenset({"the", "this", "that", "these", "those", "its", "his", "her", "their"})
_LATER = frozenset({"later", "then", "now", "since", "eventually", "subsequently"})


def find_misattachment(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    rules = (_wrong_subjects, _splices, _merged_things, _new_causes, _moved_figures, _stretched_dates)
    return next((fault for rule in rules for fault in rule(rewrite, sources)), None)


def _wrong_subjects(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    for verb in filter(is_verb, rewrite):
        subject = subject_of(verb)
        if subject is None or not stems(subject):
            continue
        originals = [token for source in sources for token in source if is_verb(token) and stems(token) == stems(verb)]
        if originals and not any(_could_be_subject(subject, verb, original) for original in originals):
            yield f'the rewrite makes "{subject.text}" the subject of "{verb.text}", which its sources do not'


def _could_be_subject(subject: Token, verb: Token, original: Token) -> bool:
    known = subject_of(original)
    if known is None or not stems(known):  # a pronoun, which `_splices` deals with
        return True
    if _is_description(known) and subject.tag_ == "NNP" and stems(subject).isdisjoint(stems(*original.doc)):
        return True  # likewise
    candidates = list(_same_referent(known))
    if _is_passive(verb) != _is_passive(original):
        candidates = [token for child in original.rights for token in child.subtree]
    wanted = stems(subject, *(child for child in subject.children if child.dep_ in ("compound", "appos")))
    return not wanted.isdisjoint(stems(*candidates))


def _same_referent(noun: Token) -> Iterator[Token]:
    """The words that may stand for a phrase: "a group of divers" is divers, "the ferry to Tarn" is not Tarn."""
    yield noun
    for child in noun.children:
        if child.dep_ in ("compound", "appos", "conj", "nummod", "pobj") or child.lower_ in ("of", "including"):
            yield from _same_referent(child)


def _splices(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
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
        elif any(is_subject(token) and _is_description(token) for token in source):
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
    marks = {child.lower_ for child in token.children if child.dep_ == "mark"}
    is_participle = not marks and token.tag_ in ("VBG", "VBN") and not any(map(is_subject, token.children))
    # In "It failed, it leaked, and it sank", the parser makes one clause the complement of the next.
    is_listed = token.dep_ == "parataxis" or (token.dep_ == "ccomp" and token.i < token.head.i)
    if is_listed and not marks and REPORTING_VERBS.isdisjoint((token.lower_, token.head.lower_)):
        return True
    return token.dep_ == "conj" or (token.dep_ == "advcl" and (is_participle or not marks.isdisjoint(_LOOSE_JOINS)))


def _is_description(noun: Token) -> bool:
    """Whether a phrase such as "the striker" or "the Frenchman" points at someone without naming them."""
    is_definite = any(child.lower_ == "the" for child in noun.lefts)
    return is_definite and noun.tag_ in ("NN", "NNP") and all(child.dep_ != "appos" for child in noun.children)


def _is_passive(verb: Token) -> bool:
    helpers = {child.dep_ for child in verb.children}
    return "auxpass" in helpers or (verb.tag_ == "VBN" and "aux" not in helpers and verb.dep_ != "conj")


def _merged_things(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ "A model" in one source and "many models" in another are two things, whose words must not be mixed."""
    vocabularies = [stems(*source) for source in sources]
    for noun in (token for token in rewrite if token.tag_ in ("NN", "NNS") and token.dep_ != "compound"):
        mentions = [token for source in sources for token in source if stems(token) and stems(token) == stems(noun)]
        if len({one.tag_ for one in mentions}) < 2 or any(one.left_edge.lower_ in _DEFINITE for one in mentions[1:]):
            continue
        if any(child.tag_ == "NNP" for child in noun.lefts):  # a name narrows it to one thing
            continue
        around = (stems(token) for token in (noun.head, *noun.children) if token.dep_ != "conj")
        homes = [{at for at, own in enumerate(vocabularies) if word & own} for word in around]
        if any(homes) and not set.intersection(*filter(None, homes)):
            yield f'the rewrite takes two things called "{noun.text}" for one'


def _new_causes(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    for join in (token for token in rewrite if token.lower_ in _TIGHT_JOINS and token.head.dep_ == "advcl"):
        clause = stems(*join.head.subtree)
        openers = (token for source in sources for token in source if token.lower_ == join.lower_)
        if join == join.head.left_edge and not any(clause & stems(*one.doc[one.i : one.i + 8]) for one in openers):
            yield f'the rewrite joins two clauses by "{join.text}", which its sources do not'


def _stretched_dates(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """In "In May, Orr left and married", the date covers both verbs."""
    for verb in (token for token in rewrite if token.dep_ == "conj" and is_verb(token)):
        subject = subject_of(verb)
        if (
            subject is None
            or subject.head == verb
            or any(_is_date(one) or one.lower_ in _LATER for one in verb.subtree)
        ):
            continue
        for date in filter(_is_date, rewrite[subject.head.left_edge.i : subject.left_edge.i]):
            if not any(date.lower_ in source.text.lower() and stems(verb) <= stems(*source) for source in sources):
                yield f'the rewrite stretches "{date.text}" over "{verb.text}"'


def _is_date(token: Token) -> bool:
    return token.text in DATE_WORDS or (token.is_digit and len(token) == 4)


def _moved_figures(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """A number or date must stay with its own event, even within one source."""
    known = stems(*(token for source in sources for token in source if is_verb(token)))
    for figure in rewrite:
        verb = _event_of(figure) if is_number(figure.lower_) or figure.text in DATE_WORDS else None
        if verb is None or verb.i > figure.i or not stems(verb) <= known:
            continue  # `_wrong_subjects` sees to what comes before the verb
        originals = [token for source in sources for token in source if token.lower_ == figure.lower_]
        if originals and not any(_has_same_owner(figure, verb, original) for original in originals):
            yield f'the rewrite moves "{figure.text}" to "{verb.text}", but it belongs to something else'


def _has_same_owner(figure: Token, verb: Token, original: Token) -> bool:
    owner = _event_of(original)
    if owner is None or stems(owner) == stems(verb) or is_copied(verb, figure, original.doc.text):
        return True
    if owner.dep_ == "xcomp" and stems(owner.head) == stems(verb):
        return True
    # "40 sheep" and "the 2019 flood" go wherever their noun does.
    is_modifier = figure.dep_ in ("nummod", "amod", "compound", "nmod", "poss", "appos") and stems(figure.head)
    return bool(is_modifier) and figure.head.text not in DATE_WORDS and stems(figure.head) == stems(original.head)


def _event_of(token: Token) -> Token | None:
    verb = next((ancestor for ancestor in token.ancestors if ancestor.tag_.startswith("VB")), None)
    return verb if verb is not None and is_verb(verb) else None
