"""Keeping the rows whose target the product itself could have given."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from spacy_fusion.errors import InputError
from spacy_fusion.files import replacing_file
from spacy_fusion.verify.checks import Checks
from spacy_fusion.words import content_stems
from spacy_fusion_train.data.chains import shared_loader
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate.metrics import sources_drawn_on
from spacy_fusion_train.parallel import parallel_map


def sift(rows: Iterable[Row], output: Path, *, max_novel_words: int, workers: int | None = None) -> int:
    """Write the rows that pass, and count them."""
    judged = parallel_map(partial(_if_sound, max_novel_words=max_novel_words), rows, workers=workers, label="Sifting")
    kept = 0
    with replacing_file(output) as partial_path, partial_path.open("w", encoding="utf-8") as stream:
        for row in filter(None, judged):
            stream.write(row.to_json() + "\n")
            kept += 1
        if not kept:
            raise InputError("No row's target passed the checks; add rows or raise --max-novel-words.")
    return kept


def _if_sound(row: Row, max_novel_words: int) -> Row | None:
    novel = content_stems(row.target) - content_stems(" ".join(row.sources))
    if len(novel) > max_novel_words or sources_drawn_on(row.target, row.sources) < len(row.sources):
        return None
    return row if Checks(row.sources, shared_loader(), "cpu", "float32").run(row.target).fault is None else None
