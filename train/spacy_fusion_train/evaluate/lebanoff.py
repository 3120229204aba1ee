"""Table 1 of Lebanoff et al. (2020), ours beside theirs, with the extractiveness of their Table 3."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from spacy_fusion.models.device import resolve_device
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate import bertscore
from spacy_fusion_train.evaluate.bootstrap import Counts
from spacy_fusion_train.evaluate.comparison import CONCAT, CUT_COPY, Comparison, by_metric, named_figures
from spacy_fusion_train.evaluate.metrics import is_fused_by_alignment, is_fused_by_words, measure_rouge
from spacy_fusion_train.evaluate.ngrams import (
    character_bleu_counts,
    extractiveness,
    treebank_tokens,
    word_bleu_counts,
)

TEST_SETS = {"heuristic": "fusion/cnndm-test.tsv.gz", "poc": "fusion/poc-test.tsv.gz"}
PLAIN, LINKING = "transformer", "trans-linking"
TRAINED = ("pointer-generator", PLAIN, LINKING, "trans-sharerepr")
_REFERENCE = "reference"

_COLUMNS = (
    "rouge1",
    "rouge2",
    "rougeL",
    "bleu_characters",
    "bertscore",
    "tokens",
    "fused_aligned",
    "extractive1",
    "extractive2",
    "extractive3",
)
_PUBLISHED: Mapping[str, Mapping[str, Sequence[float | None]]] = {
    "heuristic": {
        "pointer-generator": (35.8, 18.2, 31.8, 41.9),
        PLAIN: (39.6, 20.9, 35.3, 47.2),
        LINKING: (39.8, 21.1, 35.3, 47.3),
        "trans-sharerepr": (39.4, 20.9, 35.2, 46.9),
        CONCAT: (37.2, 20.0, 28.7, 25.0),
    },
    "poc": {
        "pointer-generator": (33.7, 16.3, 29.3, 40.3, 57.3, 14.3, 38.7, 97.5, 83.1, 72.8),
        PLAIN: (38.8, 20.0, 33.8, 45.8, 61.3, 15.1, 50.7, 91.9, 68.6, 54.2),
        LINKING: (38.8, 20.1, 33.9, 45.5, 61.1, 15.1, 55.8),
        "trans-sharerepr": (39.0, 20.2, 33.9, 45.8, 61.2, 15.2, 46.5, 92.0, 70.1, 56.4),
        CONCAT: (36.1, 18.6, 27.8, 24.6, 60.4, 52.0, 99.7),
        _REFERENCE: (None,) * 7 + (72.0, 34.9, 20.9),
    },
}
_OF_THE_OUTPUT_ALONE = ("tokens", "fused", "extractive")


def table1(comparison: Comparison, test_set: str, rows: Sequence[Row]) -> dict[str, Any]:
    outputs = comparison.all_outputs(rows, cut_to=LINKING) | {_REFERENCE: [row.target for row in rows]}
    # The paper gives BERTScore for this set only, and it is the slowest figure.
    scorer = bertscore.BertScorer(resolve_device(comparison.settings.device)) if test_set == "poc" else None
    references = scorer.embed([row.target for row in rows]) if scorer else []
    measured = {}
    for label, texts in outputs.items():
        measured[label] = _measure(texts, rows, is_concat=label == CONCAT)
        if label == _REFERENCE:
            measured[label] = {key: one for key, one in measured[label].items() if key.startswith(_OF_THE_OUTPUT_ALONE)}
        elif scorer is not None:
            measured[label]["bertscore"] = _bertscores(scorer.embed(texts), references)
    compared = (LINKING, PLAIN), ("trans-sharerepr", PLAIN), (LINKING, CUT_COPY)
    return comparison.report(rows, measured, compared, named_figures(_COLUMNS, _PUBLISHED[test_set]))


def _measure(outputs: Sequence[str], rows: Sequence[Row], *, is_concat: bool) -> dict[str, Counts]:
    def measure(output: str, row: Row) -> dict[str, Sequence[float]]:
        sources, target = treebank_tokens(row.sources), treebank_tokens([row.target])
        tokens = sources if is_concat else treebank_tokens([output])
        return measure_rouge([output], [row.target]) | {
            "bleu_characters": character_bleu_counts(tokens, target),
            "bleu_words": word_bleu_counts(tokens, target),
            "tokens": (len(tokens), 1),
            "fused_aligned": (100 * is_fused_by_alignment(output, row.sources), 1),
            "fused_words": (100 * is_fused_by_words(output, row.sources), 1),
            **{f"extractive{order}": extractiveness(tokens, sources, order) for order in (1, 2, 3)},
        }

    return by_metric([measure(output, row) for output, row in zip(outputs, rows, strict=True)])


def _bertscores(outputs: Sequence[torch.Tensor], references: Sequence[torch.Tensor]) -> Counts:
    return [(100 * bertscore.bertscore_f1(*pair), 1) for pair in zip(outputs, references, strict=True)]
