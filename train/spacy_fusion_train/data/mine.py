"""Turning articles and their summaries into training rows."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from spacy_fusion.errors import InputError
from spacy_fusion.files import replacing_file
from spacy_fusion_train.data.align import Lemmas, align
from spacy_fusion_train.data.chains import chains_of
from spacy_fusion_train.data.records import Article, Row
from spacy_fusion_train.parallel import parallel_map

_UPDATE_MARK = re.compile(r"^NEW\s*:\s*")


def mine_rows(example: Article | Row, max_sources: int | None = None, min_sources: int | None = None) -> list[Row]:
    """A row for each summary sentence that aligns. An example that is a row already passes through.

    By default a document gives rows of one or two sources, and a cluster rows of two or three, as in Multi-News Fusion.
    """
    if isinstance(example, Row):
        return [example] if len(example.sources) >= (min_sources or 1) else []
    max_sources = max_sources or max(3 if example.documents else 2, min_sources or 1)
    min_sources = min_sources or min(2 if example.documents else 1, max_sources)
    sentences = example.sentence_texts()
    lemmas = [Lemmas.of(sentence) for sentence in sentences]
    rows = []
    for target in map(_as_sentence, example.summary):
        if len(chosen := align(target, lemmas, max_sources)) >= min_sources:
            rows.append(Row(example.id, tuple(sentences[index] for index in sorted(chosen)), target))
    return rows


def is_held_out(article: str, share: float) -> bool:
    """Split by a hash of the article, so that the side does not depend on order or on other rows."""
    return zlib.crc32(article.encode()) % 10_000 < share * 10_000


def mine(
    examples: Iterable[Article | Row],
    output: Path,
    *,
    held_out: Path | None = None,
    held_out_share: float = 0.1,
    max_sources: int | None = None,
    min_sources: int | None = None,
    find_chains: bool = False,
    workers: int | None = None,
) -> Counter[int]:
    """Write the rows, and count them by their number of sources."""
    counts: Counter[int] = Counter()
    mine_one = partial(
        _mine_with_chains if find_chains else mine_rows, max_sources=max_sources, min_sources=min_sources
    )
    mined = parallel_map(mine_one, examples, workers=workers, label="Mining")
    with ExitStack() as stack:
        streams = []
        for path in filter(None, (output, held_out)):
            partial_path = stack.enter_context(replacing_file(path))
            streams.append(stack.enter_context(partial_path.open("w", encoding="utf-8")))
        for rows in mined:
            for row in rows:
                stream = streams[-1] if is_held_out(row.article, held_out_share) else streams[0]
                stream.write(row.to_json() + "\n")
                counts[len(row.sources)] += 1
        if not counts:
            raise InputError("No summary sentence aligned with its document; check the input and its fields.")
        if not all(stream.tell() for stream in streams):
            raise InputError("One side of the split got no rows; add articles or change --held-out-share.")
    return counts


def _mine_with_chains(example: Article | Row, max_sources: int | None, min_sources: int | None) -> list[Row]:
    rows = mine_rows(example, max_sources, min_sources)
    return [replace(row, chains=chains_of(row)) if row.chains is None and len(row.sources) > 1 else row for row in rows]


def _as_sentence(highlight: str) -> str:
    text = _UPDATE_MARK.sub("", highlight).removesuffix(" .")
    if text.rstrip("\"')”’").endswith((".", "!", "?")):
        return text
    return f'{text[:-1]}."' if text.endswith('"') else f"{text}."
