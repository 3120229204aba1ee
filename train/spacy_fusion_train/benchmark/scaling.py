"""How time and memory grow with the length of one document, and memory with the number of documents."""

import time
from collections.abc import Iterator, Sequence
from itertools import accumulate, cycle, islice

from spacy_fusion.errors import InputError
from spacy_fusion.summarizer import Summarizer
from spacy_fusion.words import count_words
from spacy_fusion_train.benchmark.measure import in_own_process, peak_gigabytes

_SUMMARY_WORDS = 250


def scaling(articles: Sequence[str], lengths: Sequence[int], query: str) -> Iterator[str]:
    """A Markdown table. Each document is different articles under headings, summarized in a process of its own."""
    yield "| Words | Query | Rewriting | Seconds | Peak GB | GB above the models |\n|---|---|---|---|---|---|"
    for length in lengths:
        text = _document(articles, length)
        for asked, rewrite in ((None, False), (query, False), (None, True)):
            seconds, peak, growth = in_own_process(_measure, text, asked, rewrite)
            cells = [f"{count_words(text):,}", *("yes" if one else "no" for one in (asked, rewrite)), f"{seconds:.1f}"]
            yield f"| {' | '.join(cells)} | {peak:.2f} | {growth:.2f} |"


def memory_over(articles: Sequence[str], count: int, sentences: int) -> Iterator[str]:
    """A Markdown table of one stream's peak so far. Too few articles are gone through again."""
    yield "| Articles | Seconds | Peak GB |\n|---|---|---|"
    started, step = time.perf_counter(), max(1, count // 8)
    for done, _ in enumerate(Summarizer(max_sentences=sentences).pipe(islice(cycle(articles), count)), start=1):
        if done % step == 0 or done == count:
            yield f"| {done:,} | {time.perf_counter() - started:.0f} | {peak_gigabytes():.2f} |"


def _document(articles: Sequence[str], length: int) -> str:
    totals = accumulate(count_words(text) + 3 for text in articles)
    count = next((number for number, total in enumerate(totals, start=1) if total >= length), None)
    if count is None:
        raise InputError(f"The articles have fewer than {length:,} words together; name a larger file.")
    return "\n\n".join(f"# Part {number}\n\n{text}" for number, text in enumerate(articles[:count], start=1))


def _measure(text: str, query: str | None, rewrite: bool) -> tuple[float, float, float]:
    summarizer = Summarizer(max_words=_SUMMARY_WORDS, query=query, rewrite=rewrite, max_characters=len(text))
    summarizer(text[:2000], max_words=40)  # loads the models
    loaded, started = peak_gigabytes(), time.perf_counter()
    summarizer(text)
    return time.perf_counter() - started, peak_gigabytes(), peak_gigabytes() - loaded
