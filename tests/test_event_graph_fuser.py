"""An event graph fuser in every front end. It is tiny and untrained, so these test plumbing alone."""

import json
import shutil

import pytest
import spacy
import torch
from transformers import pipeline

import spacy_fusion_hf  # noqa: F401
from spacy_fusion import Summarizer
from spacy_fusion.fuse.manifest import PieceDecoding, PieceManifest
from spacy_fusion.fuse.registry import load_fuser
from support import ORCHARD, assert_cites, run_program

SIMILAR = ("A fire ruined the mill.", "The mill burned on Friday.", "Crews could not save it.", "Nobody was hurt.")


@pytest.fixture(scope="module")
def folder(tiny_bert, tmp_path_factory):
    start = shutil.copytree(tiny_bert, tmp_path_factory.mktemp("graph") / "start")
    config = {"bos_token_id": 2, "eos_token_id": 3, "pad_token_id": 0, "decoder_size": 24, "attention_size": 16}
    PieceManifest(family="event-graph", config=config, decoding=PieceDecoding(max_target_tokens=6)).write(start)
    torch.manual_seed(0)
    load_fuser(str(start), "cpu").save(start.with_name("saved"))  # which fixes its random decoder
    return str(start.with_name("saved"))


@pytest.mark.parametrize("count", [2, 3, 4])
def test_it_reads_a_graph_of_up_to_four_sources(folder, count):
    explanation = Summarizer(fuser=folder).fuse(SIMILAR[:count], explain=True).sentences[0].explanation
    assert {span.source for node in explanation.graph.nodes for span in node.spans} == set(range(count))
    assert explanation.candidates[0].text


def test_the_three_front_ends_agree(folder):
    expected = Summarizer(fuser=folder)(ORCHARD, explain=True).to_dict()
    assert_cites(expected, ORCHARD)
    assert any(sentence["explanation"]["candidates"] for sentence in expected["sentences"])

    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"fuser": folder, "explain": True})
    assert nlp(ORCHARD)._.summary.to_dict() == expected
    assert pipeline("sentence-fusion", model=folder, device="cpu")(ORCHARD, explain=True) == expected
    arguments = ["summarize", "--fuser", folder, "--explain", "--format", "json"]
    assert json.loads(run_program("spacy-fusion", *arguments, stdin=ORCHARD).stdout) == expected


def test_an_empty_graph_is_read_and_sources_past_the_window_stand(folder):
    summarizer = Summarizer(fuser=folder, explain=True)
    explanation = summarizer.fuse(["Yes, yes.", "Hello there!"]).sentences[0].explanation
    assert not explanation.graph.nodes
    assert explanation.candidates[0].text
    long = " and ".join(["the old ferry crossed the bay"] * 30) + "."
    assert "window" in summarizer.fuse([long, long.replace("old", "new")]).sentences[0].fallback
