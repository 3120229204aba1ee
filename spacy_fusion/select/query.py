"""Which sentences bear on a query, by their words and by their meaning."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

from spacy_fusion.protocols import Encoder
from spacy_fusion.records import Candidate, Sentence
from spacy_fusion.words import content_stems, tidy

# A sentence matches with this cosine to the query, or this share of the query's words, the rarer counting for more.
_MIN_COSINE = 0.3
_MIN_WORD_SHARE = 0.6
# Among more sentences, chance alone comes closer. So the best must pass a bar that rises with each tenfold.
_BAR_FOR_ONE, _BAR_STEP = 0.17, 0.06
_WORD_WEIGHT = 0.35
_TITLE_WEIGHT = 0.3
_MIN_SHARE_OF_BEST = 0.5
_SALIENCE_WEIGHT = 0.15


def relevance(query: str, sentences: Sequence[Sentence], encoder: Encoder) -> dict[Sentence, float]:
    """The sentences that match, the best scoring 1. A matching heading lends weight to what stands under it."""
    texts = list(dict.fromkeys(text for one in sentences for text in (one.text, one.section.title) if text))
    wanted = content_stems(query := tidy(query))
    found = {text: wanted & content_stems(text) for text in texts}
    frequency = Counter(term for terms in found.values() for term in terms)
    # A word that the text lacks weighs as a rare one, no more: it may be there as a synonym.
    weight = {term: math.log1p(len(texts) / max(1, frequency[term])) for term in wanted}
    cosines = encoder.vectors(texts) @ encoder.vectors([query])[0]  # [texts]

    bar = _BAR_FOR_ONE + _BAR_STEP * math.log10(len(texts))
    least_cosine = min(bar, _MIN_COSINE) if cosines.max() >= bar else math.inf

    merits, matching = {"": 0.0}, set()
    for text, cosine in zip(texts, cosines.tolist(), strict=True):
        share = math.fsum(weight[term] for term in found[text]) / (math.fsum(weight.values()) or 1)
        merits[text] = max(0.0, cosine) + _WORD_WEIGHT * share
        if cosine >= least_cosine or share >= _MIN_WORD_SHARE:
            matching.add(text)
    scores = {
        one: merits[one.text] + _TITLE_WEIGHT * merits[one.section.title] * (one.section.title in matching)
        for one in sentences
        if one.text in matching or one.section.title in matching
    }
    best = max(scores.values(), default=0.0)
    scores = {one: score / best for one, score in scores.items() if score >= _MIN_SHARE_OF_BEST * best}
    for speaker, speech in reversed(list(pairwise(sentences))):
        if speech.is_speech and speech in scores:  # it can be chosen only after the sentence that leads to it
            scores[speaker] = max(scores.get(speaker, 0.0), 0.9 * scores[speech])
    return scores


def focused(candidate: Candidate, scores: dict[Sentence, float]) -> Candidate:
    """The query decides, and the selector settles near ties."""
    salience = 1 - _SALIENCE_WEIGHT + _SALIENCE_WEIGHT * candidate.score
    return replace(candidate, score=salience * fmean(scores[sentence] for sentence in candidate.sentences))
