"""Warnings about a text itself."""

from collections.abc import Iterator, Sequence

from spacy_fusion.read.language import foreign_language, is_in_capitals
from spacy_fusion.records import Notice, Sentence


def empty_notice(name: str, text: str) -> Notice:
    if text.strip():
        return Notice("no-words", f"{name} has no words, only punctuation or symbols.")
    return Notice("empty-input", f"{name} is empty.")


def reading_notices(name: str, text: str, sentences: Sequence[Sentence]) -> Iterator[Notice]:
    if not sentences:
        yield empty_notice(name, text)
    elif any(sentence.is_run_on for sentence in sentences):
        message = f"{name} has long runs with no sentence boundaries; they were cut into pieces and not rewritten."
        yield Notice("no-sentence-boundaries", message)


def unrewritable_notice(name: str, sentences: Sequence[str]) -> Notice | None:
    """Why the models must not rewrite these sentences; None if they may."""
    if language := foreign_language(sentences):
        return Notice("not-english", f"{name} does not look like English ({language!r}?), so it was not rewritten.")
    if 2 * sum(map(is_in_capitals, sentences)) > len(sentences):
        return Notice("all-capitals", f"{name} is in capitals, which hide its names, so it was not rewritten.")
    return None
