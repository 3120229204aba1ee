"""Reading and annotating what a job holds."""

from collections.abc import Sequence
from dataclasses import replace

from spacy_fusion.annotate.parse import Parses
from spacy_fusion.annotate.passage import Passage
from spacy_fusion.annotate.vectors import sentence_vectors
from spacy_fusion.graph import Event
from spacy_fusion.jobs import Document
from spacy_fusion.loader import Loader
from spacy_fusion.read.sentences import split_sentences, whole_sentence
from spacy_fusion.records import Chain, Sentence
from spacy_fusion.words import has_words


def read_document(document: Document, loader: Loader) -> Passage:
    parses = Parses(loader.parser, document.doc, reuses=document.reuses_parse)
    split = split_sentences(
        document.text, document.id, referee=parses.starts_sentence, fixed_starts=parses.fixed_starts
    )
    vectors = sentence_vectors(document.doc, [(sentence.start, sentence.end) for sentence in split])
    sentences = [
        replace(sentence, find_mentions=parses.mentions, vector=vector)
        for sentence, vector in zip(split, vectors, strict=True)
    ]
    return Passage(sentences, parses, loader, document.chains, is_excerpt=False)


def read_excerpt(
    texts: Sequence[str], chains: Sequence[Chain] | None, loader: Loader, events: Sequence[Event] | None = None
) -> Passage:
    """Each text is one sentence, and a document of its own named by its position. A blank one is left out."""
    sentences = [whole_sentence(text, str(position)) for position, text in enumerate(texts) if has_words(text)]
    return Passage(sentences, Parses(loader.parser), loader, chains, events, is_excerpt=True)


def gather(sentences: Sequence[Sentence], loader: Loader) -> Passage:
    """Sentences of different documents, to be fused."""
    return Passage(sentences, Parses(loader.parser), loader, is_excerpt=True)
