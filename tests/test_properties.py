"""What holds for any text and any options."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_fusion import Summarizer
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.words import tidy
from support import FERRY, assert_cites, codes
from tiny import ScriptedFuser

summarizer = Summarizer()

MARKS = [". ", "\n\n", "\r\n- ", '"', " '", " ", "(WIRE) -- ", "\u200b", "\ud800", "\n# ", "**", "`", "\n```\n", "\n> "]
MARKS += [
    "[",
    "](a b)",
    "&amp;",
    "|a|b|\n|---|---|\n",
    "-\n",
    "。",
    "e\u0301",
    "\t",
    " not ",
    " 4 ",
    "1.5.2",
    "\x1b[1m",
]
pieces = st.sampled_from([*FERRY.split(". "), *MARKS]) | st.text(st.characters(), max_size=12)
texts = st.lists(pieces, max_size=14).map("".join)
options = st.fixed_dictionaries(
    {},
    optional={
        "max_sentences": st.integers(1, 4),
        "max_words": st.integers(1, 40),
        "ratio": st.floats(0.01, 1),
        "query": st.sampled_from(["ferry", "cost of repairs", "Ω"]),
        "per_section": st.booleans(),
        "rewrite": st.booleans(),
        "check": st.booleans(),
        "style": st.sampled_from(["concise", "complete"]),
        "selector": st.sampled_from(["default", "lead"]),
        "fuser": st.integers(0, 2).map(
            lambda repeats: ScriptedFuser(
                lambda sources: [" ".join(sources[0].split()[:5] + sources[-1].split()[-5:] * repeats)]
            )
        ),
    },
).map(lambda chosen: {"fuser": "concat"} | chosen)


def assert_sound(summary, documents, options):
    result = summary.to_dict()
    json.dumps(result, allow_nan=False)
    assert_cites(result, documents)
    assert all(documents[one.doc][one.start : one.end] == one.text for c in summary.conflicts for one in c.sides)
    assert summary.sentences or summary.warnings
    assert all(tidy(sentence.text) for sentence in summary.sentences)

    sections = {}
    for sentence in summary.sentences:
        source = sentence.sources[-1]
        found = split_sentences(documents[source.doc]) if sentence.section is not None else []
        section = next((one.section for one in reversed(found) if one.start <= source.start), None)
        sections.setdefault(section, []).append(sentence.text)
    has_budget = not options.keys().isdisjoint(("max_words", "ratio"))
    for sentences in sections.values():
        assert len(sentences) <= options.get("max_sentences", 999 if has_budget else 3)
        assert len(" ".join(sentences).split()) <= options.get("max_words", 999)
    length = sum(len(text.replace("。", "。 ").split()) for text in documents.values())
    assert len(summary.text.split()) <= options.get("ratio", 9) * length + 1e-6 or "over-ratio" in codes(summary)


@settings(max_examples=250, deadline=None, derandomize=True, database=None)
@given(text=texts, options=options)
def test_any_text_keeps_every_budget_and_offset(text, options):
    assert_sound(summarizer(text, **options), {"0": text}, options)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(before=texts, after=texts, options=options)
def test_real_text_never_gives_an_empty_summary(before, after, options):
    assert summarizer(f"{before}\n\nThe gate was shut on Monday.\n\n{after}", **options).sentences


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(documents=st.lists(texts, max_size=4), options=options)
def test_any_merge_keeps_every_budget_and_offset(documents, options):
    named = {str(position): text for position, text in enumerate(documents)}
    assert_sound(summarizer.merge(named, **options), named, options)
