"""The Python front end."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spacy_fusion.engine import Engine
from spacy_fusion.errors import InputError
from spacy_fusion.jobs import Job, document_job, fusion_job, id_of, job_or_failure
from spacy_fusion.loader import Loader, check_names
from spacy_fusion.read.inputs import merged_items, one_document, read_documents
from spacy_fusion.records import Summary
from spacy_fusion.settings import BATCH_SIZE, MAX_CHARACTERS, Settings

# The text itself, a file, {"id": ..., "text": ..., "chains": ...}, or {"id": ..., "documents": ...} to merge.
Text = str | os.PathLike[str] | Mapping[str, Any]


class Summarizer:
    """Picks sentences and sentence pairs, rewrites each as one sentence, and cites its sources.

    Every method takes the same keywords, which override these for that call. Models load on first use.
    Threads can share one.

    Args:
        max_sentences: The most sentences; 3 when no budget is given. Budgets given together all hold.
        max_words: The most words, counted after rewriting.
        ratio: The most words, as a share of the text's.
        rewrite: False gives source sentences verbatim, and loads no fuser.
        check: False keeps a rewrite even if it may have changed a fact.
        fuser: "default", "trans-linking", "event-graph", "concat", "random", or a folder that `fit` wrote.
        selector: "default", "lead", or such a folder.
        device: Where the larger models run: "cpu", "auto", or any torch device.
        batch_size: The most documents read, and sentences rewritten, at a time.
        alpha: Above 0, the papers' fusers use faithful beam search with this weight on its checker.
        explain: Keep each sentence's correspondences, event graph and candidates, for `Summary.explain`.
        style: "concise" keeps the gist of each source; "complete" keeps every fact, and says each once.
        query: Summarize only what bears on these words, or on their meaning.
        per_section: Summarize under each heading, with the whole budget for each.
        max_characters: A longer document is refused.
        include_text: `to_dict` also has the texts that the offsets index.
        precision: "auto" is int8 on a CPU and float16 on CUDA; or "float32" or "float16" anywhere.
    """

    def __init__(
        self,
        *,
        max_sentences: int | None = None,
        max_words: int | None = None,
        ratio: float | None = None,
        rewrite: bool = True,
        check: bool = True,
        fuser: str | os.PathLike[str] = "default",
        selector: str | os.PathLike[str] = "default",
        device: str = "cpu",
        batch_size: int = BATCH_SIZE,
        alpha: float = 0.0,
        explain: bool = False,
        style: str = "concise",
        query: str | None = None,
        per_section: bool = False,
        max_characters: int = MAX_CHARACTERS,
        include_text: bool = False,
        precision: str = "auto",
    ) -> None:
        self._settings = Settings(
            max_sentences, max_words, ratio, rewrite, check, fuser, selector, device, batch_size, alpha, explain, style
        ).changed(
            query=query,
            per_section=per_section,
            max_characters=max_characters,
            include_text=include_text,
            precision=precision,
        )
        check_names(self._settings)
        self._loader = Loader()

    def __call__(self, text: Text, **options: Any) -> Summary:
        """Summarize one document. A `Path` is read as a file; a string is always the text itself."""
        return self._run(document_job(one_document(text, self._limit(options)), 0), options)

    def pipe(self, texts: Iterable[Text] | os.PathLike[str], **options: Any) -> Iterator[Summary]:
        """Summarize many, lazily and in order. A bad item gives a result with `error`, and the rest run.

        The `Path` of a JSONL or CSV file gives a result for each of its rows.
        """
        if isinstance(texts, str | Mapping):
            raise InputError("pipe takes many documents; call the summarizer itself on one.")
        limit = self._limit(options)
        jobs = (
            job_or_failure(id_of(item, index), document_job, item, index)
            for index, text in enumerate([texts] if isinstance(texts, os.PathLike) else texts)
            for item in (read_documents(text, max_characters=limit) if isinstance(text, os.PathLike) else [text])
        )
        return self._engine(options).stream(jobs)

    def fuse(
        self,
        sentences: Sequence[str],
        *,
        chains: Sequence[Sequence[Mapping[str, int]]] | None = None,
        allennlp: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Summary:
        """Rewrite two to four sentences as one. With no safe rewrite, they come back with `fallback` set.

        Args:
            chains: Points of correspondence to use instead of ours, each a list of {"source", "start", "end"}.
            allennlp: AllenNLP's output for the sentences, as {"openie": [...], "coref": {...}}, to use instead of ours.
        """
        return self._run(fusion_job(sentences, chains=chains, allennlp=allennlp), options)

    def merge(self, documents: Mapping[str, Text] | Iterable[Text] | os.PathLike[str], **options: Any) -> Summary:
        """One summary of several documents. What they agree on is said once; where they differ is in `conflicts`."""
        return self._run(merged_items(documents, self._limit(options)), options)

    def _run(self, job: Job, options: Mapping[str, Any]) -> Summary:
        (summary,) = self._engine(options).run([job])
        if summary.error is not None:
            raise InputError(summary.error)
        return summary

    def _limit(self, options: Mapping[str, Any]) -> int:
        return self._settings.changed(**options).max_characters

    def _engine(self, options: Mapping[str, Any]) -> Engine:
        settings = self._settings.changed(**options)
        if not options.keys().isdisjoint(("fuser", "selector", "device")):
            check_names(settings)
        return Engine(settings, self._loader)
