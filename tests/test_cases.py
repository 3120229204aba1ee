"""Inputs on which other summarizers fail: each row of cases.jsonl, and beside it others of its kind."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin
from transformers import pipeline

from command import cli
from spacy_fusion.select import candidates
from spacy_fusion.words import cased_words, content_stems
from spacy_fusion_hf import SentenceFusionPipeline
from support import FERRY, ORCHARD, assert_cites, codes, offline, run_python

ROWS = {row["kind"]: row["input"] for row in map(json.loads, Path(__file__).with_name("cases.jsonl").open())}


def text_of(case):
    return case["text"] * case.get("repeat", 1) + case.get("append", "")


def with_row(kind, *others):
    return pytest.mark.parametrize("case", [ROWS[kind], *others], ids=["row", *map(str, range(len(others)))])


def summarized(summarizer, case):
    summary = summarizer(text_of(case), **case.get("options", {}))
    assert_cites(summary.to_dict(), text_of(case))
    return summary


@pytest.fixture(scope="module")
def pipe():
    return pipeline("sentence-fusion", device="cpu")


def test_every_row_has_its_test():
    assert {f"test_{kind.replace('-', '_')}" for kind in ROWS} <= set(globals())


@with_row("short-input", {"text": "Closed today"}, {"text": "Is the lift working?", "options": {"max_words": 50}})
def test_short_input(summarizer, case):
    assert summarized(summarizer, case).text == case["text"]


@with_row("ratio-rounding", {"text": "The pool is shut. It leaks.", "options": {"ratio": 0.01}})
def test_ratio_rounding(summarizer, case):
    assert len(summarized(summarizer, case).sentences) == 1


@with_row(
    "no-punctuation",
    {
        "text": "okay the budget is tight this year\nwe can hire one more nurse\n",
        "repeat": 20,
        "options": {"max_words": 25},
    },
    {"text": "WELL THE ROAD IS SHUT AND WE WILL TAKE THE TRAIN ", "repeat": 40, "options": {"max_words": 7}},
)
def test_no_punctuation(summarizer, case):
    summary = summarized(summarizer, case)
    assert 0 < len(summary.text.split()) <= case["options"]["max_words"]
    assert "no-sentence-boundaries" in codes(summary)


@pytest.mark.parametrize("batch_size", [1, 4])
@with_row("degenerate-input", {"batch": ["The gate is shut.", "\u200b\ufeff", "\r\n\t", "— * — ☃", "It opens at six."]})
def test_degenerate_input(pipe, case, batch_size):
    results = pipe(case["batch"], batch_size=batch_size)
    assert [result["id"] for result in results] == list("01234")
    assert [bool(result["summary_text"]) for result in results] == [True, False, False, False, True]
    assert all(result["warnings"] for result in results[1:4])
    json.dumps(results, allow_nan=False)


@with_row("sentence-count", {"text": ORCHARD, "options": {"max_sentences": 1}})
def test_sentence_count(summarizer, case):
    assert len(summarized(summarizer, case).sentences) == case["options"]["max_sentences"]


@with_row("word-budget", {"text": ORCHARD, "options": {"max_words": 14}})
def test_word_budget(summarizer, case):
    summary = summarized(summarizer, case)
    assert 0 < len(summary.text.split()) <= case["options"]["max_words"]
    assert all(sentence.text.endswith(".") for sentence in summary.sentences)


@with_row(
    "long-document",
    {
        "text": "".join(f"Valve {number} passed its yearly test. " for number in range(400)),
        "append": "But two hundred staff will lose their jobs in May.",
        "options": {"query": "layoffs", "max_sentences": 1, "rewrite": False},
    },
)
def test_long_document(summarizer, case, monkeypatch):
    compared, are_linked = [], candidates.are_linked
    monkeypatch.setattr(candidates, "are_linked", lambda *pair: compared.append(pair) or are_linked(*pair))
    (sentence,) = summarized(summarizer, case).sentences
    assert [source.text for source in sentence.sources] == [case["append"]]
    assert len(compared) < 100


@with_row(
    "line-wraps",
    {
        "text": "# Depot\rThe new depot will\rhold forty electric\rbuses when it opens next spring.\r1. roof",
        "options": {"max_sentences": 1},
    },
)
def test_line_wraps(summarizer, case):
    assert (
        summarized(summarizer, case).text == "The new depot will hold forty electric buses when it opens next spring."
    )


@with_row(
    "invented-name",
    {"fuse": ["The president visited the flooded city.", "He promised money for new homes."]},
    {"fuse": ["The striker scored twice in the final.", "The striker had joined the club last summer."]},
)
def test_invented_name(summarizer, case):
    summary = summarizer.fuse(case["fuse"])
    assert summary.sentences[0].method == "fused"
    brought_in = set(cased_words(summary.text)) - set(cased_words(" ".join(case["fuse"])))
    assert all(word.isalpha() and word.islower() for word in brought_in)


def assert_keeps(text, parts):
    assert [part for part in parts if part not in text] == []


@with_row(
    "wrong-attribution",
    {
        "fuse": [
            "Former coach Ivo Lind never signed the deal.",
            "Coach Ana Roche said the deal could cost £2 million.",
        ],
        "kept": ["Former coach Ivo Lind never signed", "Roche said", "could cost £2 million"],
    },
)
def test_wrong_attribution(summarizer, case):
    kept = case.get("kept", ["Former mayor Dana Orwick did not support", "Brandt said", "may raise $3.5 million"])
    assert_keeps(summarizer.fuse(case["fuse"]).text, kept)


@with_row(
    "multi-document",
    {
        "documents": [
            {"id": "a", "text": "The new bridge at Oster will cost $2.4 million."},
            {"id": "b", "text": "Oster's new bridge is expected to cost three million dollars."},
            {"id": "c", "text": "The new bridge at Oster\r\nwill cost $2.4 million."},
        ]
    },
)
def test_multi_document(summarizer, case):
    summary = summarizer.merge(case["documents"])
    assert_cites(summary.to_dict(), {document["id"]: document["text"] for document in case["documents"]})
    assert [sorted(source.doc for source in one.sources) for one in summary.sentences] == [["a", "c"], ["b"]]
    assert all(one.method == "verbatim" and "disagree" in one.fallback for one in summary.sentences)
    assert [(one.kind, [side.doc for side in one.sides]) for one in summary.conflicts] == [("number", ["a", "b", "c"])]


@with_row(
    "lossy-tokenizer",
    {
        "fuse": ["Søren Ødegård kept the tank at −4 °C.", "Ødegård paid €1,250 for it."],
        "kept": ["Ødegård", "−4 °C", "€1,250"],
    },
)
def test_lossy_tokenizer(summarizer, case):
    text = summarizer.fuse(case["fuse"]).text
    assert_keeps(text, case.get("kept", ["Zoë Muñoz", "<5 µg", "10 m²", "¥500", "½ a day"]))
    assert content_stems(text) == content_stems(" ".join(case["fuse"]))


@with_row(
    "special-tokens",
    {
        "fuse": ["The tool prints <pad> and [SEP] by mistake.", "The tool was mended in 0.10.4."],
        "kept": ["<pad>", "[SEP]", "0.10.4"],
    },
)
def test_special_tokens(summarizer, case):
    text = summarizer.fuse(case["fuse"]).text
    assert_keeps(text, case.get("kept", ["</s>", "<extra_id_0>", "3.2.1"]))
    assert content_stems(text) == content_stems(" ".join(case["fuse"]))


@with_row("determinism", {"batch": [ORCHARD, FERRY, ORCHARD]})
def test_determinism(summarizer, pipe, english, case):
    texts = case["batch"]
    expected = [summary.text for summary in summarizer.pipe(texts, batch_size=3)]
    assert expected[0] == expected[2]
    assert [result["summary_text"] for result in pipe(texts[:2], batch_size=1)] == expected[:2]
    english.add_pipe("sentence_fusion")
    assert english(texts[0])._.summary.text == cli("summarize", stdin=texts[0]).stdout.strip() == expected[0]


def test_spacy_multiprocess(tiny_fuser, tmp_path):
    code = """
import multiprocessing, spacy, sys
multiprocessing.set_start_method("spawn")
nlp = spacy.blank("en")
nlp.add_pipe("sentence_fusion", config={"fuser": sys.argv[1], "check": False})
docs = nlp.pipe(sys.argv[3:], n_process=2, batch_size=1)
spacy.tokens.DocBin(docs=docs, store_user_data=True).to_disk(sys.argv[2])
"""
    texts = [*ROWS["spacy-multiprocess"]["batch"], ORCHARD.replace("\n", "\r\n"), ""]
    run_python(code, tiny_fuser, tmp_path / "docs.spacy", *texts)
    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"fuser": str(tiny_fuser), "check": False})
    stored = DocBin().from_disk(tmp_path / "docs.spacy").get_docs(nlp.vocab)
    assert [doc._.summary for doc in stored] == [nlp(text)._.summary for text in texts]


def test_spacy_fork_hang():
    code = """
import multiprocessing, spacy, sys, torch
multiprocessing.set_start_method("fork")
torch.set_num_threads(2)
nlp = spacy.blank("en")
nlp.add_pipe("sentence_fusion", config={"max_sentences": 1})
alone = [nlp(text)._.summary for text in sys.argv[1:]]
forked = [doc._.summary for doc in nlp.pipe(sys.argv[1:], n_process=2, batch_size=1)]
print(alone == forked, alone[-1].sentences[0].support or alone[-1].sentences[0].fallback)
"""
    # It has a clause to cut, so that the checks run in the child too.
    other = (
        "The old pier at Port Avery, which was built in 1902 by a local shipping firm, will be pulled down next spring "
        "after a storm broke eleven of its piles, the council said on Monday."
    )
    # Threads that spin while they wait crawl when another test has the second core.
    agree, checked = run_python(code, *ROWS["spacy-fork-hang"]["batch"], other, OMP_WAIT_POLICY="passive").split(" ", 1)
    assert (agree, checked != "None\n") == ("True", True)


def test_spacy_entry_point():
    # spacy-transformers' own entry points import transformers, so look for the modules of ours that do.
    code = """
import spacy, sys
nlp = spacy.blank("en")
nlp.add_pipe("sentence_fusion", config={"max_sentences": 1, "rewrite": False})
summaries = [doc._.summary.text for doc in nlp.pipe(sys.argv[1:])]
print(*summaries, "spacy_fusion.models.folder" in sys.modules, "peft" in sys.modules)
"""
    text = ROWS["spacy-entry-point"]["text"]
    printed = run_python(code, text, "Notice\n\nThe gate is shut.")
    assert printed == f"{text[: text.index('.') + 1]} The gate is shut. False False\n"


def assert_holds_no_local_path(folder, first_place):
    described = [*folder.rglob("*config.json"), *folder.rglob("*.cfg"), *folder.glob("*.json")]
    assert described
    assert not any(str(first_place) in path.read_text() or ".cache" in path.read_text() for path in described)


def test_offline(summarizer, large_tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"max_sentences": 2})
    nlp.to_disk(large_tmp_path / "first")
    folder = (large_tmp_path / "first").rename(large_tmp_path / "moved")
    assert_holds_no_local_path(folder, large_tmp_path)
    code = """
import json, spacy, sys
nlp = spacy.load(sys.argv[1])
docs = [nlp(sys.argv[2], component_cfg={"sentence_fusion": {"query": query}}) for query in (None, "price")]
print(json.dumps([doc._.summary.to_dict() for doc in docs]))
"""
    text = ROWS["offline"]["text"]
    printed = run_python(code, folder, text, **offline(large_tmp_path))
    assert json.loads(printed) == [summarizer(text, max_sentences=2, query=one).to_dict() for one in (None, "price")]


def test_hf_round_trip(large_tmp_path):
    original = pipeline("sentence-fusion", max_sentences=2, batch_size=3, device="cpu")
    original.save_pretrained(large_tmp_path / "first")
    folder = (large_tmp_path / "first").rename(large_tmp_path / "moved")
    assert_holds_no_local_path(folder, large_tmp_path)
    assert json.loads((folder / "config.json").read_text())["architectures"] == ["BartForConditionalGeneration"]
    assert isinstance(pipeline("sentence-fusion", model=str(folder), device="cpu"), SentenceFusionPipeline)

    inputs = [
        ROWS["hf-round-trip"]["text"],
        {"documents": ["Four died in the Tarn fire.", "Six died in the Tarn fire."]},
    ]
    code = """
import json, sys, transformers
pipe = transformers.pipeline(model=sys.argv[1], trust_remote_code=True, device="cpu")
print(json.dumps(pipe(json.loads(sys.argv[2]))))
"""
    reloaded = json.loads(run_python(code, folder, json.dumps(inputs), **offline(large_tmp_path)))
    assert reloaded == original(inputs)
    assert (len(reloaded[0]["sentences"]), len(reloaded[1]["conflicts"])) == (2, 1)
