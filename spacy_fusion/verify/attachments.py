"""Checks on a rewrite's parse. Its words may all be in the sources and still be joined up wrongly."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc, Token

from spacy_fusion.grammar import beside
from spacy_fusion.numerals import is_number
from spacy_fusion.verify.syntax import is_copied, is_description, is_verb, same_verbs, same_words, stems, subject_of
from spacy_fusion.vocabulary import DATE_WORDS

_TIGHT_JOINS = frozenset({"as", "because", "since", "so", "when", "before", "until"})
_DEFINITE = frozenset({"the", "this", "that", "these", "those", "its", "his", "her", "their"})
_OF_PLACE = frozenset({"in", "inside", "at", "on"})
_HAVE = frozenset({"has", "have", "had", "having", "with", "'ve"})
_LATER = frozenset({"later", "then", "now", "since", "eventually", "subsequently"})


def find_misattachment(rewrite: Doc, sources: Sequence[Doc]) -> str | None:
    """Why `rewrite` must be refused, or None."""
    rules = (
        _wrong_subjects,
        _wrong_objects,
        _new_possessions,
        _changed_prepositions,
        _merged_things,
        _new_causes,
        _moved_figures,
        _moved_ages,
        _stretched_dates,
    )
    return next((fault for rule in rules for fault in rule(rewrite, sources)), None)


def _wrong_subjects(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    for verb in (token for token in rewrite if is_verb(token) or token.lower_ in _HAVE - {"with"}):
        subject = subject_of(verb)
        if subject is None or not stems(subject):
            continue
        # "Has" is too common to trace but by the word after it.
        alike = [one for one in same_words(verb, sources) if beside(one, 1).lower_ == beside(verb, 1).lower_]
        originals = same_verbs(verb, sources) if is_verb(verb) else alike
        if originals and not any(_could_be_subject(subject, verb, original) for original in originals):
            yield f'the rewrite makes "{subject.text}" the subject of "{verb.text}", which its sources do not'


def _could_be_subject(subject: Token, verb: Token, original: Token) -> bool:
    known = subject_of(original)
    if known is None or not stems(known):  # a pronoun, which the checks on splices deal with
        return True
    if is_description(known) and subject.tag_ == "NNP" and stems(subject).isdisjoint(stems(*original.doc)):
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


def _wrong_objects(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """Even within one source, a verb must not take another's object."""
    for noun in (token for token in rewrite if token.dep_ == "dobj" and stems(token) and is_verb(token.head)):
        verbs = [token for source in sources for token in source if stems(token) == stems(noun.head)]
        # A pronoun may stand for the noun, and a relative clause has it outside.
        objects = [child for verb in verbs for child in verb.children if child.dep_ in ("dobj", "nsubjpass")]
        nouns = [token for one in objects for token in one.subtree] + [verb.head for verb in verbs]
        is_known = not stems(noun).isdisjoint(stems(*nouns))
        is_copy = any(is_copied(noun.head, noun, source.text) for source in sources)
        if objects and all(map(stems, objects)) and not (is_known or is_copy):
            yield f'the rewrite makes "{noun.text}" the object of "{noun.head.text}", which its sources do not'


def _new_possessions(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ "Has" is no content word, but as a main verb it says something new."""
    is_known = any(token.lower_ in _HAVE for source in sources for token in source)
    for verb in (token for token in rewrite if token.lower_ in _HAVE and not is_known):
        if any(child.dep_ == "dobj" for child in verb.rights):
            yield f'the rewrite adds "{verb.text}"'


def _changed_prepositions(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    for noun in (token for token in rewrite if token.dep_ == "pobj" and stems(token)):
        originals = same_words(noun, sources)
        used = {token.head.lower_ for token in originals}
        alike = _OF_PLACE if noun.head.lower_ in _OF_PLACE else {noun.head.lower_}
        is_changed = originals and all(token.dep_ == "pobj" for token in originals) and used.isdisjoint(alike)
        if is_changed and not any(is_copied(noun.head, noun, source.text) for source in sources):
            yield f'the rewrite puts "{noun.head.text}" before "{noun.text}", which its sources do not'


def _moved_ages(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    for age in (token for token in rewrite[2:-1] if token.is_digit and len(token) < 3):
        name = age.nbor(-2)
        if age.nbor(-1).text == age.nbor().text == "," and name.tag_ == "NNP":
            parts = [name, *(child for child in name.lefts if child.dep_ == "compound")]
            if not any(f"{part.text}, {age.text}" in source.text for part in parts for source in sources):
                yield f'the rewrite gives "{name.text}" the age {age.text}, which its sources do not'


def _is_passive(verb: Token) -> bool:
    helpers = {child.dep_ for child in verb.children}
    return "auxpass" in helpers or (verb.tag_ == "VBN" and "aux" not in helpers and verb.dep_ != "conj")


def _merged_things(rewrite: Doc, sources: Sequence[Doc]) -> Iterator[str]:
    """ "A model" in one source and "many models" in another are two things, whose words must not be mixed."""
    vocabularies = [stems(*source) for source in sources]
    content = [(token, own) for source in sources for token in source if (own := stems(token))]
    for noun in (token for token in rewrite if token.tag_ in ("NN", "NNS") and token.dep_ != "compound"):
        named = stems(noun)
        mentions = [token for token, own in content if own == named]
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
        originals = same_words(figure, sources)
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
