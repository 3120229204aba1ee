"""Where a summary lives on a Doc.

It is stored as plain JSON types in `doc._.summary_data`, since nothing else survives every way in which
spaCy serialises a Doc. `doc._.summary` rebuilds the records from that.
"""

from dataclasses import replace
from functools import partial

from spacy.tokens import Doc

from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.records import Summary, SummarySentence

FORMAT_VERSION = 2


def register_extension(attribute: str = "summary") -> None:
    """Make `doc._.summary` readable. The component does this; call it to read stored Docs without one."""
    if Doc.has_extension(attribute):
        getter = Doc.get_extension(attribute)[2]
        if getattr(getter, "func", None) is not _get_summary:
            raise OptionError(
                f"Doc._.{attribute} is taken by other code; choose another name with the setting `attribute`."
            )
        return
    Doc.set_extension(f"{attribute}_data", default=None, force=True)
    # Partials, not closures: worker processes receive the extensions by pickle.
    Doc.set_extension(attribute, getter=partial(_get_summary, attribute), setter=partial(_set_summary, attribute))


def write_summary(doc: Doc, attribute: str, summary: Summary) -> None:
    _set_summary(attribute, doc, summary)
    spans = (
        doc.char_span(source.start, source.end, sentence.method, alignment_mode="expand", span_id=str(position))
        for position, sentence in enumerate(summary.sentences)
        for source in sentence.sources
    )
    doc.spans[f"{attribute}_sources"] = [span for span in spans if span is not None]


def _get_summary(attribute: str, doc: Doc) -> Summary | None:
    stored = doc._.get(f"{attribute}_data")
    if stored is None:
        return None
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError("This Doc's summary was stored by a later release; upgrade spacy-fusion.")
    return replace(Summary.from_dict(stored), documents={"0": doc.text})


def _set_summary(attribute: str, doc: Doc, summary: Summary | str | None) -> None:
    if isinstance(summary, str):  # a reference for `nlp.evaluate`, which cites nothing
        summary = Summary("0", tuple(SummarySentence(one.text, "verbatim", ()) for one in split_sentences(summary)))
    stored = None if summary is None else {"format_version": FORMAT_VERSION, **summary.to_dict()}
    doc._.set(f"{attribute}_data", stored)
