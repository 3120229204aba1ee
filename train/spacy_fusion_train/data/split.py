"""Rows that are faithful by construction: a real sentence is split in two by its parse, and is their target."""

import random
from collections.abc import Iterable, Iterator
from itertools import combinations, product

from spacy.tokens import Doc

from spacy_fusion.annotate.clauses import Clause, side_statements, trimmings
from spacy_fusion.vocabulary import DATE_WORDS
from spacy_fusion.words import content_stems, exclusive_stems, words
from spacy_fusion_train.data.chains import shared_loader
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.parallel import parallel_map

# Any other word, such as "because" or "after", would tell what neither half does.
_JOINING_WORDS = frozenset({"and", "who", "which", "he", "she", "it", "they"})
_MIN_OWN_WORDS = 2

Halves = tuple[str, str]


def split_rows(rows: Iterable[Row], *, workers: int | None = None) -> Iterator[Row]:
    """At most one new row for each of `rows`, from its first source."""
    return filter(None, parallel_map(_split_row, rows, workers=workers, label="Splitting"))


def _split_row(row: Row) -> Row | None:
    sentence = row.sources[0]
    options = [halves for halves in _splits(shared_loader().parser()(sentence)) if _is_joined_by(sentence, halves)]
    if not options:
        return None
    halves = random.Random(sentence).choice(options)
    # A person's shortening of the sentence teaches the style `concise`.
    is_shortened = len(row.sources) == 1 and _is_joined_by(row.target, halves, is_whole=False)
    return Row(row.article, halves, row.target if is_shortened else sentence)


def _splits(doc: Doc) -> Iterator[Halves]:
    """Two statements, a statement and its apposition, or two trimmings that overlap."""
    shortened = [_closed(clause) for clause in trimmings(doc.text, doc[:], 0, frozenset())[1:]]
    sides = [*map(_closed, side_statements(doc.text, doc[:], 0, frozenset())), *_descriptions(doc)]
    for first, second in product(shortened, sides):
        if len(content_stems(first) & content_stems(second)) <= len(content_stems(second)) / 2:
            yield first, second
    yield from combinations(shortened, 2)


def _descriptions(doc: Doc) -> Iterator[str]:
    """ "Orr is a baker", of "Ivo Orr, a baker, left"."""
    for noun in (token for token in doc if token.dep_ == "appos" and token.tag_ == "NN" and token.head.tag_ == "NNP"):
        follows_name = noun.left_edge.i == noun.head.i + 2 and noun.head.text not in DATE_WORDS
        if follows_name and noun.left_edge.lower_ in ("a", "an", "the"):
            name = doc[noun.head.left_edge.i : noun.head.i + 1].text
            yield f"{name[0].upper()}{name[1:]} is {doc[noun.left_edge.i : noun.right_edge.i + 1].text.rstrip(',')}."


def _is_joined_by(target: str, halves: Halves, *, is_whole: bool = True) -> bool:
    known = set(words(" ".join(halves)))
    adds_nothing = known | _JOINING_WORDS >= set(words(target))
    used = content_stems(target)
    draws_on_both = all(len(own & used) >= _MIN_OWN_WORDS for own in exclusive_stems(halves))
    return adds_nothing and draws_on_both and (not is_whole or content_stems(" ".join(halves)) <= used)


def _closed(clause: Clause) -> str:
    return clause.text if clause.text.endswith(".") else f"{clause.text}."
