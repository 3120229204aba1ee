"""What the selector knows of a sentence and of a pair.

Nothing here needs a parse, so the scores are the same in any pipeline. Stored selectors depend on these
features and their order: changing one needs a new format version in `trained.py`.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.records import Sentence
from spacy_fusion.words import STOP_WORDS, cased_words, stem, straighten_quotes

SENTENCE_FEATURES = 28
PAIR_FEATURES = 7
WORD_BUCKETS = 1 << 14

# News articles seldom run longer, so the network has not seen larger values.
_MAX_POSITION = 80
_MAX_WORDS = 80

# The columns that depend on where a sentence stands, and their values a third of the way into an article.
PLACELESS = {0: 0.0, 1: 0.0, 2: 0.1, 3: 1.15, 4: 0.3, 11: 0.4, 13: 0.65, 16: 0.15, 17: 0.25}


@dataclass(frozen=True)
class Features:
    values: NDArray[np.float32]  # [sentences, SENTENCE_FEATURES]
    word_ids: NDArray[np.int16]  # [words], every sentence's in turn
    word_counts: NDArray[np.int16]  # [sentences]


def sentence_features(sentences: Sequence[Sentence]) -> Features:
    frequency = Counter(term for sentence in sentences for term in sentence.stems)
    # Damped, so that a long document's counts stay in the range of an article's.
    weight = {term: math.log(min(count, 30)) for term, count in frequency.items()}
    total_weight = math.fsum(weight.values()) or 1.0
    opening = frozenset().union(*(sentence.stems for sentence in sentences[:3]))
    commonest = {term for term, _ in sorted(frequency.items(), key=lambda item: (-item[1], item[0]))[:10]}

    rows, word_ids, word_counts = [], [], []
    seen: set[str] = set()
    for index, sentence in enumerate(sentences):
        stems, size = sentence.stems, len(sentence.stems) or 1
        new = stems - seen
        seen.update(stems)
        # In capitals, every word would pass for a name.
        tokens = cased_words(sentence.text.capitalize() if sentence.text.isupper() else sentence.text)[:_MAX_WORDS]
        names = {stem(token.lower()) for token in tokens[1:] if token[0].isupper()} & stems
        text = straighten_quotes(sentence.text)
        before = sentences[index - 1].stems if index else frozenset()
        after = sentences[index + 1].stems if index + 1 < len(sentences) else frozenset()
        rows.append([
            index == 0,
            index == 1,
            1 / (index + 1),
            math.log1p(min(index, _MAX_POSITION)) / 2,
            index / len(sentences),
            math.log(min(len(sentences), _MAX_POSITION)) / 2,
            min(sentence.word_count, _MAX_WORDS) / 25,
            math.log(min(size, _MAX_WORDS)) / 2,
            _total(stems, weight) / size,
            min(_total(stems, weight) / 15, 4),
            3 * _total(stems, weight) / total_weight,
            min(_total(new, weight) / 10, 4),
            min(_total(names, weight) / 5, 4),
            len(new) / size,
            sum(frequency[term] == 1 for term in stems) / size,
            len(stems & commonest) / 4,
            len(stems & sentences[0].stems) / size,
            len(stems & opening) / size,
            len(stems & before) / size,
            len(stems & after) / size,
            len(names) / size,
            min(sum(token[0].isdigit() for token in tokens), 4) / 2,
            text.startswith('"'),
            sum(map(len, text.split('"')[1::2])) / len(text),
            text.rstrip('"').endswith(("?", "!")),
            ": " in text,
            min(text.count(","), 6) / 3,
            sentence.is_heading,
        ])  # fmt: skip
        terms = _lexical_terms(tokens)
        word_ids += [zlib.crc32(term.encode()) % WORD_BUCKETS for term in terms]
        word_counts.append(len(terms))
    return Features(np.array(rows, np.float32), np.array(word_ids, np.int16), np.array(word_counts, np.int16))


def pair_features(sentences: Sequence[Sentence], pairs: Sequence[tuple[int, int]]) -> NDArray[np.float32]:
    """[pairs, PAIR_FEATURES]. A singleton is a row of zeros."""
    rows = []
    for first, second in pairs:
        left, right = sentences[first].stems, sentences[second].stems
        shared = len(left & right)
        rows.append([
            1,
            second == first + 1,
            math.log(min(second - first, _MAX_POSITION)) / 2,
            min(shared, 9) / 3,
            shared / (len(left) or 1),
            shared / (len(right) or 1),
            min(len(left | right), _MAX_WORDS) / 25,
        ])  # fmt: skip
    return np.array(rows, np.float32).reshape(len(pairs), PAIR_FEATURES)


def _total(terms: Iterable[str], weight: Mapping[str, float]) -> float:
    return math.fsum(weight[term] for term in terms)  # exact, so the order of a set cannot matter


def _lexical_terms(tokens: Sequence[str]) -> list[str]:
    """Ordinary words, and the opening word again. Names and numbers would tie the model to its news."""
    terms = [
        "<number>" if token[0].isdigit() else token.lower()
        for token in tokens
        if not token[0].isupper() or token.lower() in STOP_WORDS
    ]
    opener = tokens[0].lower() if tokens and tokens[0].lower() in STOP_WORDS else "<content>"
    return [f"^{opener}", *terms]
