"""What each sentence of a story is worth to its summary."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from spacy_fusion.merge.stories import Report

# Exponents, chosen on Multi-News clusters.
W = {"salience": 1.0, "meaning": 1.0, "shared": 1.0, "length": 0.0}


def worth_of(story: Sequence[Report]) -> list[float]:
    """In the order of the reports and their sentences, the best being 1. A copy of a report lends it no weight."""
    distinct = list({report.stems: report for report in story}.values())
    gist = sum(report.gist for report in distinct) / len(distinct)  # [width]
    tellers = Counter(term for report in distinct for term in report.stems)
    sentences = [sentence for report in story for sentence in report.sentences]

    salience = np.concatenate([report.salience for report in story])
    meaning = np.concatenate([report.vectors @ gist for report in story]).clip(0.01)
    shared = np.array([(sum(tellers[term] for term in one.stems) + 1) / (len(one.stems) + 3) for one in sentences])
    length = np.array([min(one.word_count, 30) for one in sentences], float)
    worth = salience ** W["salience"] * meaning ** W["meaning"] * shared ** W["shared"] * length ** W["length"]
    return list(np.round(worth / worth.max(), 6).tolist())
