"""Summaries and merges beside lead and LexRank, all with the same number of words to spend."""

from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean
from typing import Any

from spacy_fusion.jobs import merge_job
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.records import Summary
from spacy_fusion.select.pool import without_asides
from spacy_fusion.settings import Settings
from spacy_fusion.words import count_words
from spacy_fusion_train.data.summarized import Summarized
from spacy_fusion_train.evaluate.bootstrap import estimates, gains
from spacy_fusion_train.evaluate.lexrank import by_lexrank
from spacy_fusion_train.evaluate.metrics import Tally, first_words, measure_text
from spacy_fusion_train.evaluate.systems import SYSTEM, results_of

_BASELINES = ("lead", "lead with titles", "LexRank")


def compare(
    examples: Sequence[Summarized], settings: Settings, seed: int, workers: int = 1
) -> tuple[dict[str, Any], list[Summary]]:
    """Each system's figures, then our gain on each baseline; and our results."""
    results = results_of([merge_job(one.documents, one.id) for one in examples], settings, "Summarizing", workers)
    measured = [_measured(one, result, settings.max_words) for one, result in zip(examples, results, strict=True)]
    by_system = {system: [one[system] for one in measured] for system in (SYSTEM, *_BASELINES)}
    scores = {system: estimates(tallies, seed) for system, tallies in by_system.items()}
    scores |= {f"gain on {name}": gains(by_system[SYSTEM], by_system[name], seed) for name in _BASELINES}
    return scores, results


def _measured(example: Summarized, result: Summary, max_words: int | None) -> dict[str, dict[str, Tally]]:
    """A baseline is cut in mid-sentence to fill `max_words`, or with no such budget, to be as long as ours."""
    documents = [split_sentences(text) for text in example.documents]
    whole = [[sentence.text for sentence in sentences] for sentences in documents]
    bodies = [[sentence.text for sentence in without_asides(sentences)] for sentences in documents]
    orders = _in_turn(bodies), _in_turn(whole), by_lexrank([text for texts in whole for text in texts])
    budget = max_words or count_words(result.text)
    outputs = {SYSTEM: [sentence.text for sentence in result.sentences]}
    outputs |= {name: first_words(order, budget) for name, order in zip(_BASELINES, orders, strict=True)}
    return {name: _mean_over(example.references, output) for name, output in outputs.items()}


def _in_turn(documents: Sequence[Sequence[str]]) -> list[str]:
    """Every document's first sentence, then every second one, and so on, with none twice."""
    return list(dict.fromkeys(text for texts in zip_longest(*documents) for text in texts if text is not None))


def _mean_over(references: Sequence[Sequence[str]], output: Sequence[str]) -> dict[str, Tally]:
    scores = [measure_text(output, reference) for reference in references]
    return {metric: (fmean(score[metric][0] for score in scores), 1) for metric in scores[0]}
