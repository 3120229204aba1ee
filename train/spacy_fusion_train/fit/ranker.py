"""Learning the weights that put a fuser's candidates in order."""

from collections.abc import Sequence
from statistics import fmean
from typing import get_args

import numpy as np
from tqdm import tqdm

from spacy_fusion.errors import InputError
from spacy_fusion.fuse.ranking import Entry, Signal, signals_of
from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
from spacy_fusion.loader import Loader
from spacy_fusion.scoring import rouge
from spacy_fusion.verify.checks import Checks
from spacy_fusion_train.data.chains import group_of
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate.metrics import is_fused_by_words

_SIGNALS: tuple[Signal, ...] = get_args(Signal)
_RIDGE = 0.05  # for each row, on signals of unit variance
_ROWS_AT_ONCE = 64


def gather_entries(fuser: Seq2SeqFuser, rows: Sequence[Row], batch_size: int) -> list[list[Entry]]:
    entries: list[list[Entry]] = []
    for start in tqdm(range(0, len(rows), _ROWS_AT_ONCE), desc="Fusing", unit=" batches"):
        requests = [group_of(row).request(fuser) for row in rows[start : start + _ROWS_AT_ONCE]]
        entries += [usable for usable, _ in fuser.gather(requests, batch_size=batch_size)]
    return entries


def learn_ranking(rows: Sequence[Row], entries: Sequence[Sequence[Entry]]) -> dict[Signal, float]:
    """Ridge regression from signals to mean ROUGE. Both are centred in each row, as only the order within one counts.

    It learns from the candidates that could be chosen: those that use every source and pass the rules.
    """
    rules_only = Loader(has_check_models=False)
    inputs, targets = [], []
    for row, found in zip(rows, entries, strict=True):
        signals = signals_of(found, row.sources)
        checks = Checks(row.sources, rules_only, "cpu")
        fused = [at for at, entry in enumerate(found) if is_fused_by_words(entry.text, row.sources)]
        fused = [at for at in fused if checks.run(found[at].text).fault is None]
        if len(fused) < 2:
            continue
        values = np.array([[signals[at][name] for name in _SIGNALS] for at in fused])  # [candidates, signals]
        scores = np.array([100 * fmean(rouge([found[at].text], [row.target]).values()) for at in fused])
        # Every row weighs the same, however many candidates it has.
        inputs.append((values - values.mean(0)) / len(fused) ** 0.5)
        targets.append((scores - scores.mean()) / len(fused) ** 0.5)
    if not inputs:
        raise InputError("No row gave two fused candidates; use rows of two to four sources.")
    stacked = np.concatenate(inputs)
    spread = np.sqrt((stacked**2).sum(0) / len(inputs))
    scaled = stacked / np.where(spread > 0, spread, 1)
    penalty = _RIDGE * len(inputs) * np.eye(len(_SIGNALS))
    weights = np.linalg.solve(scaled.T @ scaled + penalty, scaled.T @ np.concatenate(targets))
    return {
        name: round(float(weight / (one or 1)), 3) for name, weight, one in zip(_SIGNALS, weights, spread, strict=True)
    }
