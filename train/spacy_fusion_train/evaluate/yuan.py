"""Tables 2 and 3 of Yuan et al. (2021), ours beside theirs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy_fusion.errors import InputError
from spacy_fusion.read.decode import numbered_lines, open_bytes, parse_row
from spacy_fusion_train.data.corpus import reference_key
from spacy_fusion_train.data.detokenise import detokenise
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate.bootstrap import Counts
from spacy_fusion_train.evaluate.comparison import CONCAT, CUT_COPY, Comparison, by_metric, named_figures
from spacy_fusion_train.evaluate.metrics import Judge, measure_rouge, sources_drawn_on
from spacy_fusion_train.evaluate.ngrams import treebank_tokens

TEST_SETS = {
    "cnndm": "fusion/cnndm-test.tsv.gz",
    "spark": "fusion/multinews-spark-test.jsonl.gz",
    "pyramid": "fusion/pyramid-test.jsonl.gz",
}
RELEASED_OUTPUTS = "published-outputs/event-graph-cnndm-test.jsonl.gz"
FULL, RELEASED = "event-graph", "released outputs"
ABLATIONS = ("event-graph-no-kl", "event-graph-no-flow", "event-graph-no-graph-attention")
TRAINED = ("pointer-generator", "bert-lstm", "bertsumabs", "trans-linking", FULL, *ABLATIONS)


_COLUMNS = ("rouge1", "rouge2", "rougeL", "faithful", "fused_words", "tokens")
_ON_CNNDM: Mapping[str, Sequence[float | None]] = {
    CONCAT: (37.29, 20.06, 28.77, 100, 100, 53.07),
    "random": (36.25, 17.64, 30.72, 100, None, 26.10),
    "pointer-generator": (33.37, 16.29, 29.51, 80.13, 31.37, 13.79),
    "bert-lstm": (37.56, 19.50, 33.59, 88.77, 45.66, 16.65),
    "bertsumabs": (37.96, 19.32, 33.36, 86.17, 60.24, 16.34),
    "trans-linking": (39.79, 21.08, 35.35, 90.68, 59.42, 15.78),
    FULL: (39.30, 21.03, 35.12, 91.56, 61.30, 15.12),
}
# On the paper's own Multi-News Fusion, which is not available. Ours are other rows, and cannot be compared.
_ON_MULTI_NEWS: Mapping[str, Sequence[float | None]] = {
    CONCAT: (48.63, 32.95, 36.56, 100, 100, 71.28),
    "random": (44.60, 27.04, 37.16, 100, None, 31.48),
    "pointer-generator": (49.01, 31.57, 40.65, 81.45, 44.39, 29.28),
    "bert-lstm": (50.93, 33.99, 43.00, 85.84, 48.30, 26.16),
    "bertsumabs": (51.85, 31.60, 44.62, 78.32, 56.48, 26.32),
    FULL: (53.06, 36.02, 45.40, 89.31, 59.82, 25.36),
    "event-graph-no-kl": (52.63, 35.63, 45.42, 87.10, 55.52),
    "event-graph-no-flow": (52.71, 35.97, 45.37, 88.79, 51.42),
    "event-graph-no-graph-attention": (52.81, 35.94, 45.22, 86.62, 56.13),
}
_PUBLISHED = {"cnndm": _ON_CNNDM, "spark": _ON_MULTI_NEWS}
_COMPARED = (*((label, FULL) for label in ABLATIONS), (FULL, "bert-lstm"), (FULL, CUT_COPY))


def table2(comparison: Comparison, test_set: str, rows: Sequence[Row], judge: Judge | None) -> dict[str, Any]:
    """With Table 3's rows. With no `judge` there is no %Fai."""
    outputs = comparison.all_outputs(rows, cut_to=FULL)
    measured = {label: measure(texts, rows, judge) for label, texts in outputs.items()}
    return comparison.report(rows, measured, _COMPARED, named_figures(_COLUMNS, _PUBLISHED.get(test_set, {})))


def beside_released(comparison: Comparison, rows: Sequence[Row], released: Path, judge: Judge | None) -> dict[str, Any]:
    """The authors' outputs and ours, on the rows for which they released one."""
    theirs = _released_outputs(released, rows)
    if not theirs:
        raise InputError(f"No reference in {released} is a target of the test rows; check both files.")
    measured = {}
    if FULL in comparison.fusers:
        ours = measure(comparison.outputs(FULL, rows), rows, judge)
        measured[FULL] = {key: [counts[index] for index in theirs] for key, counts in ours.items()}
    joined = [rows[index] for index in theirs]
    measured[RELEASED] = dict(measure(list(theirs.values()), joined, judge))  # type: ignore[arg-type]
    published = named_figures(_COLUMNS, {RELEASED: _ON_CNNDM[FULL]})
    return comparison.report(joined, measured, [(FULL, RELEASED)], published)


def measure(outputs: Sequence[str], rows: Sequence[Row], judge: Judge | None) -> dict[str, Counts]:
    measured = by_metric([measure_rouge([output], [row.target]) for output, row in zip(outputs, rows, strict=True)])
    if judge is not None:
        measured["faithful"] = [(100 * (support > 0.5), 1) for support in judge(rows, outputs)]
    fused = (sources_drawn_on(output, row.sources) > 1 for output, row in zip(outputs, rows, strict=True))
    return measured | {
        "fused_words": [(100 * is_fused, 1) for is_fused in fused],
        "tokens": [(len(treebank_tokens([output])), 1) for output in outputs],
    }


def _released_outputs(path: Path, rows: Sequence[Row]) -> dict[int, str]:
    """By the place of the row that has the same reference. Of rows with one reference, each takes the next output."""
    by_reference = defaultdict(list)
    with open_bytes(path) as stream:
        for number, line in numbered_lines(stream):
            fields = parse_row(line, place := f"{path}, line {number}")
            if not all(isinstance(fields.get(name), str) for name in ("system", "reference")):
                raise InputError(f'{place} must look like {{"system": "One.", "reference": "Other."}}.')
            by_reference[reference_key(fields["reference"])].append(detokenise(fields["system"].split()))
    waiting = (by_reference[reference_key(row.target)] for row in rows)
    return {index: outputs.pop(0) for index, outputs in enumerate(waiting) if outputs}
