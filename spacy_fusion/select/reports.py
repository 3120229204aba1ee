"""Scoring a document too long to be news, whose point may be on any page."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from spacy_fusion.records import Sentence
from spacy_fusion.select.features import PLACELESS, Features
from spacy_fusion.select.network import SelectorNetwork

# Position counts in full up to the first length, in words, and not at all from the second.
_ARTICLE_WORDS, _REPORT_WORDS = 1500, 2500
_NEIGHBOURHOOD = 20  # sentences on each side
_RUN_UP = 40  # sentences
_QUESTION = 0.6  # it has a section's words, and tells nothing


def report_share(sentences: Sequence[Sentence]) -> float:
    """0 for an article and 1 for a report."""
    length = sum(sentence.word_count for sentence in sentences)
    return min(1.0, max(0.0, (length - _ARTICLE_WORDS) / (_REPORT_WORDS - _ARTICLE_WORDS)))


def placeless_states(network: SelectorNetwork, features: Features) -> torch.Tensor:
    """[sentences, width]. The text is read as a ring, or the recurrent layer would know where it starts."""
    values = features.values.copy()  # [sentences, features]
    values[:, list(PLACELESS)] = list(PLACELESS.values())
    count = len(values)
    ring = np.arange(-_RUN_UP, count + _RUN_UP) % count
    word_ids = np.split(features.word_ids, np.cumsum(features.word_counts, dtype=np.int64)[:-1])
    looped = Features(values[ring], np.concatenate([word_ids[at] for at in ring]), features.word_counts[ring])
    return network.encode([looped])[_RUN_UP:-_RUN_UP]


def centrality(sentences: Sequence[Sentence]) -> NDArray[np.float64]:
    """[sentences], at most 1: how much of its words each shares with the whole, and with its neighbours.

    A sentence that recurs, such as a notice on every page, counts once.
    """
    distinct = list(dict.fromkeys(sentence.stems for sentence in sentences))
    frequency = Counter(term for stems in distinct for term in stems)
    weight = {term: math.log1p(len(distinct) / count) for term, count in frequency.items()}
    whole, local = [], []
    count = len(distinct)  # they form a ring, so that those at the ends have as many neighbours as any
    near = Counter(term for at in range(-_NEIGHBOURHOOD - 1, _NEIGHBOURHOOD) for term in distinct[at % count])
    for at, stems in enumerate(distinct):
        near.update(distinct[(at + _NEIGHBOURHOOD) % count])
        near.subtract(distinct[(at - _NEIGHBOURHOOD - 1) % count])
        size = len(stems) + 4
        whole.append(math.fsum(weight[term] * math.log(frequency[term]) for term in stems) / size)
        local.append(math.fsum(weight[term] * math.log(near[term]) for term in stems) / size)
    mixed = np.mean([np.array(values) / (max(values) or 1) for values in (whole, local)], axis=0)
    of = dict(zip(distinct, np.sqrt((mixed + 0.05) / 1.05), strict=True))
    return np.array([of[one.stems] * (_QUESTION if one.text.endswith("?") else 1) for one in sentences])
