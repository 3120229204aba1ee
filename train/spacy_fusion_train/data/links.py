"""Turning each kind of label into verdicts on a phrase's antecedents.

No source labels everything, so an antecedent is right, wrong or unknown, and training ignores the unknown.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from spacy_fusion.annotate.passage import Passage
from spacy_fusion.annotate.poc.context import Context
from spacy_fusion.annotate.poc.phrases import Phrase
from spacy_fusion.annotate.poc.word_vectors import WordVectors
from spacy_fusion.jobs import Document
from spacy_fusion.loader import Loader
from spacy_fusion.passages import read_document, read_excerpt
from spacy_fusion.records import Mention
from spacy_fusion.words import stem, tidy
from spacy_fusion_train.data.coreference import Characters, PronounChoice
from spacy_fusion_train.data.records import Article, Row

# Whether the phrase at an index is an antecedent; the index None asks whether there is none.
Verdict = Callable[[int | None], bool | None]

_ARTICLE_OPENING = 1200  # characters; parsing is the cost, and a name's first mentions are here
_HIDDEN_IN_AN_ARTICLE = 4
_CLEARLY_GENDERED = 0.06


@dataclass(frozen=True)
class Judged:
    context: Context
    verdicts: dict[int, Verdict]  # by anaphor


def judge_row(row: Row, loader: Loader) -> Iterator[Judged]:
    """A row has only the chains that cross its sentences, so links within one are mostly unknown."""
    if not row.chains:
        return
    passage = read_excerpt(row.sources, None, loader)
    context = Context(passage.phrases, is_excerpt=True)
    chain_of_head = {
        head_of(passage, mention): number for number, chain in enumerate(row.chains) for mention in chain.mentions
    }
    chain_of = [chain_of_head.get((phrase.sentence, phrase.head_start)) for phrase in context.phrases]

    def verdict(anaphor: int) -> Verdict:
        phrase, chain = context.phrases[anaphor], chain_of[anaphor]
        is_linked = chain is not None and chain in chain_of[:anaphor]

        def judge(index: int | None) -> bool | None:
            if index is None:
                return not is_linked
            other = context.phrases[index]
            if chain is not None or chain_of[index] is not None or other.sentence != phrase.sentence:
                return chain is not None and chain == chain_of[index]
            if phrase.form == "pronoun":
                return True  # as likely as having none, for all that we know
            return None if stem(other.head) == stem(phrase.head) else False

        return judge

    yield Judged(context, {anaphor: verdict(anaphor) for anaphor in range(len(context.phrases))})


def judge_choice(choice: PronounChoice, loader: Loader) -> Iterator[Judged]:
    if choice.right is None:
        return
    passage = read_document(Document("0", choice.text), loader)
    context = Context(passage.phrases, is_excerpt=False)
    places = [place_of(phrase, passage) for phrase in context.phrases]
    if choice.pronoun not in places:
        return
    anaphor, name = places.index(choice.pronoun), choice.right

    def judge(index: int | None) -> bool | None:
        if index is None:
            return False
        phrase = context.phrases[index]
        if phrase.person == context.phrases[anaphor].person or phrase.aliases & _name_words(choice.text, name):
            return None
        return names_the_same(phrase, places[index], choice, name)

    yield Judged(context, {anaphor: judge})


def judge_article(article: Article, loader: Loader, vectors: WordVectors) -> Iterator[Judged]:
    """Hide a name that has just been used behind a pronoun: its earlier mentions are then the antecedents."""
    sentences = read_document(Document("0", article.text[:_ARTICLE_OPENING]), loader).phrases[:-1]
    yield from islice(_hidden_names(sentences, vectors), _HIDDEN_IN_AN_ARTICLE)


def place_of(phrase: Phrase, passage: Passage) -> int:
    """The character of the document, as given, at which a phrase's head starts."""
    sentence = passage.sentences[phrase.sentence]
    original = sentence.visible
    return sentence.start + bisect_right(
        range(len(original)), phrase.head_start, key=lambda at: len(tidy(original[: at + 1]))
    )


def head_of(passage: Passage, mention: Mention) -> tuple[int, int]:
    """The sentence and first character of a mention's head word, by the parse."""
    span, origin = passage.parsed[mention.source]
    words = span.doc.char_span(origin + mention.start, origin + mention.end, alignment_mode="expand")
    return mention.source, words.root.idx - origin if words else mention.start


def names_the_same(phrase: Phrase, place: int, choice: PronounChoice, name: Characters) -> bool:
    """Whether a phrase whose head is at `place` is the name, or repeats a part of it that the other name lacks."""
    if name[0] <= place < name[1]:
        return True
    others = [other for other in (choice.right, *choice.wrong) if other and other != name]
    own_words = _name_words(choice.text, name).difference(*(_name_words(choice.text, other) for other in others))
    return phrase.form == "name" and phrase.head in own_words


def _name_words(text: str, name: Characters) -> set[str]:
    return set(text[name[0] : name[1]].lower().split())


def _hidden_names(sentences: list[list[Phrase]], vectors: WordVectors) -> Iterator[Judged]:
    whole = Context(sentences, is_excerpt=False)
    for index, name in enumerate(whole.phrases):
        if name.form != "name" or name.role in ("compound", "nmod", "appos", "conj"):
            continue
        same = [one for one in whole.phrases[:index] if one.form == "name" and one.head == name.head]
        if not same or name.sentence - same[-1].sentence > 1 or len({one.given_name for one in same} - {name.head}) > 1:
            continue
        if person := _pronoun_for(same[0], vectors):
            word = {"he": "his", "she": "her", "it": "its"}[person] if name.role == "poss" else person
            spelt = dict.fromkeys(("text", "head", "opener", "given_name"), word)
            empty: dict[str, frozenset[str]] = dict.fromkeys(("stems", "name_stems", "aliases"), frozenset())
            pronoun = replace(name, form="pronoun", person=person, entity="", is_plural=False, **spelt, **empty)  # type: ignore[arg-type]
            context = Context(
                ([pronoun if one is name else one for one in phrases] for phrases in sentences), is_excerpt=False
            )
            yield Judged(context, {index: _by_name(context, name.head, person)})


def _by_name(context: Context, head: str, person: str) -> Verdict:
    def judge(index: int | None) -> bool | None:
        if index is None:
            return False
        phrase = context.phrases[index]
        return None if phrase.person == person or head in phrase.aliases else phrase.head == head

    return judge


def _pronoun_for(name: Phrase, vectors: WordVectors) -> str | None:
    if name.entity in ("ORG", "GPE") and not name.is_plural:
        return "it" if name.role in ("nsubj", "nsubjpass") else None  # other mentions are seldom taken up by "it"
    masculinity = vectors.masculinity(name.given_name)
    if name.entity == "PERSON" and name.given_name != name.head and abs(masculinity) > _CLEARLY_GENDERED:
        return "he" if masculinity > 0 else "she"
    return None
