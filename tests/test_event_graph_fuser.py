"""The shipped event graph model in every front end."""

import json

import pytest
import spacy
from transformers import pipeline

import spacy_fusion_hf  # noqa: F401
from command import cli
from spacy_fusion import Summarizer
from spacy_fusion.loader import Loader
from spacy_fusion.records import Request
from spacy_fusion.settings import Settings
from support import ORCHARD, assert_cites, needs_cuda

PAIR = ("Zoë Muñoz, 41, was arrested in Port Avery on Monday.", "She was charged with a fraud of €40,000.")
SIMILAR = (
    "A fire destroyed the Tessel sawmill on Friday night.",
    "The sawmill, which employs 60 people, burned down on Friday.",
    "Firefighters could not save the mill.",
    "Nobody was hurt in the fire.",
)


@pytest.fixture(scope="module")
def graph():
    return Summarizer(fuser="event-graph")


def test_it_fuses_and_spells_as_its_sources_do(graph):
    (sentence,) = graph.fuse(PAIR).sentences
    assert sentence.method == "fused"
    assert sentence.text.startswith("Zoë Muñoz")


@pytest.mark.parametrize("count", [2, 3, 4])
def test_it_writes_one_sentence_from_up_to_four(graph, count):
    (sentence,) = graph.fuse(SIMILAR[:count], check=False).sentences
    assert "sawmill" in sentence.text
    assert len(sentence.text) < len(" ".join(SIMILAR[:count]))


def test_the_three_front_ends_agree(graph):
    expected = graph(ORCHARD, explain=True).to_dict()
    assert_cites(expected, ORCHARD)
    assert expected["summary_text"] != graph(ORCHARD, rewrite=False).text

    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"fuser": "event-graph", "explain": True})
    assert nlp(ORCHARD)._.summary.to_dict() == expected
    assert pipeline("sentence-fusion", fuser="event-graph", device="cpu")(ORCHARD, explain=True) == expected
    arguments = ["summarize", "--fuser", "event-graph", "--explain", "--format", "json"]
    assert json.loads(cli(*arguments, stdin=ORCHARD).stdout) == expected


def test_an_empty_graph_is_fused_and_sources_past_the_window_stand(graph):
    assert graph.fuse(["Yes, yes.", "Hello there!"], check=False).text
    long = " and ".join(["the old ferry crossed the bay"] * 30) + "."
    assert "window" in graph.fuse([long, long.replace("old", "new")]).sentences[0].fallback


def test_the_checker_steers_its_search():
    loader = Loader()

    def proposals(alpha):
        return loader.fuser(Settings(fuser="event-graph", alpha=alpha)).propose([Request(PAIR)], batch_size=1)[0]

    assert proposals(1e-9) == proposals(0) != proposals(50)


@needs_cuda
def test_a_gpu_writes_what_a_cpu_does(graph):
    options = {"chains": [[{"source": 0, "start": 0, "end": 9}, {"source": 1, "start": 0, "end": 3}]], "alpha": 0.05}
    assert graph.fuse(PAIR, device="cuda", precision="float32", **options) == graph.fuse(PAIR, **options)
