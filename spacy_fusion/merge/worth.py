"""What each sentence of a story is worth to its summary."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from spacy_fusion.merge.stories import Report, without_copies
from spacy_fusion.words import words

# Chosen by ROUGE on Multi-News clusters that are not reported on.
_SALIENCE, _MEANING, _WORDING, _LENGTH = 0.3, 0.5, 1.5, 0.3  # exponents
REDUNDANCY_WEIGHT = 0.9
_LONG_ENOUGH = 30  # words


def worth_of(story: Sequence[Report]) -> list[float]:
    """In the order of the reports and their sentences, the best being 1.

    A sentence gains by its place in its own report, by being near the story's gist, and above all by phrases that
    other reports use too.
    """
    distinct = without_copies(story)
    gist = sum(report.gist for report in distinct) / len(distinct)  # [width]
    sentences = [sentence for report in story for sentence in report.sentences]
    phrases = {sentence.text: set(pairwise(words(sentence.text))) for sentence in sentences}
    tellers = Counter(
        phrase for report in distinct for phrase in set().union(*(phrases[one.text] for one in report.sentences))
    )

    lengths = np.array([sentence.word_count for sentence in sentences])
    salience = np.concatenate([report.salience for report in story])
    meaning = np.concatenate([report.vectors @ gist for report in story]).clip(0.01)
    wording = np.array([1 + sum(tellers[phrase] for phrase in phrases[one.text]) for one in sentences]) / (lengths + 3)
    worth = salience**_SALIENCE * meaning**_MEANING * wording**_WORDING * lengths.clip(1, _LONG_ENOUGH) ** _LENGTH
    return list(np.round(worth / worth.max(), 6).tolist())
