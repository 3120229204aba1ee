"""What users stored must open in every later release. Add to these samples; never edit them."""

import json
import shutil

import pytest
import spacy
from transformers import pipeline

from spacy_fusion import Source, Summarizer
from spacy_fusion.component import register_extension
from spacy_fusion.fuse.factcc.checker import load_checker
from spacy_fusion.verify import registry
from spacy_fusion_hf.pipeline import TASK
from spacy_fusion_train.data.claims import read_claims
from spacy_fusion_train.data.corpus import read_corpus
from spacy_fusion_train.data.records import Row
from support import FERRY, PAIR
from tiny import ScriptedFuser

FUSER_1 = """{"format_version": 1, "family": "seq2seq", "base": null, "decoding": {"wording": "exact", "tone": "prose",
"single_share": "most", "group_share": "more", "keep_all_words": 24, "beams": 2, "length_penalty": 2.5,
"max_source_tokens": 5, "max_target_tokens": 96}}"""
SUMMARY_1 = """{"format_version": 1, "id": "0", "summary_text": "It sank.", "sentences": [{"text": "It sank.",
"method": "verbatim", "sources": [{"doc": "0", "start": 0, "end": 8, "text": "It sank."}], "support": null,
"fallback": null}], "conflicts": [], "warnings": [{"code": "over-ratio", "message": "Too long."}]}"""
ROW_1 = '{"format_version": 1, "article": "a", "sources": ["It sank.", "It was old."], "target": "It sank."}'
UNILM_1 = """{"format_version": 1, "family": "unilm", "base": null, "config": {"bos_token_id": 2, "eos_token_id": 3,
"pad_token_id": 0, "mask_token_id": 4, "variant": "linking", "max_chains": 3, "first_mentions_only": false},
"decoding": {"beams": 5, "block_trigrams": true, "min_target_tokens": 10, "max_target_tokens": 40,
"max_source_tokens": 7}}"""
EXPLAINED_1 = """{"format_version": 1, "id": "0", "summary_text": "It sank.", "sentences": [{"text": "It sank.",
"method": "verbatim", "sources": [], "support": null, "fallback": null, "explanation": {"sources": ["It sank."],
"chains": [{"mentions": [{"source": 0, "start": 0, "end": 2}], "kind": null, "confidence": 1.0}],
"graph": {"nodes": [{"text": "It", "is_predicate": false, "spans": []}, {"text": "sank", "is_predicate": true,
"spans": [{"source": 0, "start": 3, "end": 7}]}], "edges": [{"start": 0, "end": 1, "kind": "predicate"}],
"events": [{"subject": null, "predicate": {"text": "sank", "spans": []}, "arguments": []}]},
"candidates": [{"text": "It rose.", "refusal": "it is wrong"}]}}], "conflicts": [], "warnings": []}"""
EVENT_GRAPH_1 = """{"format_version": 1, "family": "event-graph", "base": null, "config": {"bos_token_id": 2,
"eos_token_id": 3, "pad_token_id": 0, "kl_loss": false}, "decoding": {"beams": 5, "block_trigrams": true,
"min_target_tokens": 10, "max_target_tokens": 60, "max_source_tokens": 7}}"""
CHECKER_1 = """{"format_version": 1, "base": null,
"reading": {"kind": "prefix", "max_source_tokens": 20, "max_claim_tokens": 2}}"""
CLAIMS_1 = """{"format_version": 1, "sources": ["It had 2 masts."], "pairs": [{"origin": "reference", \
"kind": "number", "faithful": "It had 2.", "corrupt": "It had 3.", "edit_start": 7, "wrong_from": 7}]}"""
PIPELINE_1 = """{"format_version": 1, "settings": {"max_sentences": 1, "max_words": null, "ratio": null,
"rewrite": true, "check": true, "batch_size": 8, "selector": "lead"}}"""
COMPONENT_1 = '{"format_version": 1, "attribute": "kept", "models": {"selector": "37a8eec1ce19687d"}}'


def test_fuser_folder_version_1(tiny_base, tmp_path):
    folder = shutil.copytree(tiny_base, tmp_path / "fuser")
    (folder / "fuser.json").write_text(FUSER_1)
    assert "window of 5 tokens" in Summarizer(fuser=folder).fuse(PAIR).sentences[0].fallback


def test_summary_on_a_doc_version_1():
    register_extension()
    doc = spacy.blank("en")("It sank.")
    doc._.summary_data = json.loads(SUMMARY_1)
    assert doc._.summary.sentences[0].sources == (Source("0", 0, 8, "It sank."),)
    assert doc._.summary.warnings[0].code == "over-ratio"


def test_explained_summary_on_a_doc_version_1():
    register_extension()
    doc = spacy.blank("en")("It sank.")
    doc._.summary_data = json.loads(EXPLAINED_1)
    assert "[0] It -> [1] sank" in doc._.summary.explain()


def test_mined_row_version_1(tmp_path):
    (tmp_path / "rows.jsonl").write_text(ROW_1)
    assert list(read_corpus([tmp_path / "rows.jsonl"])) == [Row("a", ("It sank.", "It was old."), "It sank.")]


def test_component_manifest_version_1(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"rewrite": False})
    nlp.to_disk(tmp_path)
    (tmp_path / "sentence_fusion" / "component.json").write_text(COMPONENT_1)
    assert spacy.load(tmp_path)(FERRY)._.kept == nlp(FERRY)._.summary


@pytest.mark.parametrize("manifest", [UNILM_1, EVENT_GRAPH_1])
def test_uncased_fuser_folder_version_1(manifest, tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "fuser")
    (folder / "fuser.json").write_text(manifest)
    assert "window of 7 tokens" in Summarizer(fuser=folder).fuse(PAIR).sentences[0].fallback


def test_checker_folder_version_1(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "checker")
    (folder / "checker.json").write_text(CHECKER_1)
    short, too_long = load_checker(folder).support([PAIR] * 2, [".", ". . ."])
    assert short > too_long == 0


def test_claims_version_1(tmp_path):
    (tmp_path / "claims.jsonl").write_text(CLAIMS_1)
    (row,) = read_claims(tmp_path / "claims.jsonl")
    assert (row.sources, row.pairs[0].corrupt) == (("It had 2 masts.",), "It had 3.")


def test_a_component_of_version_1_has_no_models_for_the_checks_and_fetches_none(tiny_fuser, tmp_path, monkeypatch):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"fuser": str(tiny_fuser), "check": False})
    nlp.to_disk(tmp_path / "old")
    manifest = tmp_path / "old" / "sentence_fusion" / "component.json"
    manifest.write_text(COMPONENT_1)
    monkeypatch.setattr(registry, "fetch_pretrained", None)
    spacy.load(tmp_path / "old", config={"components.sentence_fusion.check": True}).to_disk(tmp_path / "again")
    component = spacy.load(tmp_path / "again").get_pipe("sentence_fusion")
    fuser = ScriptedFuser(lambda sources: ["The ferry stopped running on Monday."])
    (sentence,) = component(nlp.make_doc(FERRY), fuser=fuser, max_sentences=1, selector="lead")._.kept.sentences
    assert (sentence.method, sentence.support) == ("compressed", None)


def test_transformers_pipeline_version_1(tiny_fuser, tmp_path, monkeypatch):
    pipeline(TASK, model=str(tiny_fuser), check=False).save_pretrained(tmp_path)
    (tmp_path / "pipeline.json").write_text(PIPELINE_1)
    monkeypatch.setattr(registry, "fetch_pretrained", None)
    assert len(pipeline(TASK, model=str(tmp_path))(FERRY)["sentences"]) == 1
