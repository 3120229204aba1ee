"""The shipped Trans-Linking model, in every front end."""

import json

import pytest
import spacy
from transformers import pipeline

import spacy_fusion_hf  # noqa: F401
from command import cli
from spacy_fusion import Summarizer
from spacy_fusion.fuse.registry import load_fuser
from spacy_fusion.records import Request
from support import ORCHARD, assert_cites, needs_cuda, offline, run_python

PAIR = ("Zoë Muñoz, 41, was arrested in Port Avery on Monday.", "She was charged with a fraud of €40,000.")


@pytest.fixture(scope="module")
def linking():
    summarizer = Summarizer(fuser="trans-linking")
    summarizer.fuse(PAIR)
    return summarizer


def test_it_fuses_and_spells_as_its_sources_do(linking):
    (sentence,) = linking.fuse(PAIR).sentences
    assert sentence.method == "fused"
    assert sentence.text.startswith("Zoë Muñoz")
    assert "€40,000" in sentence.text


@needs_cuda
def test_a_gpu_writes_what_a_cpu_does():
    chains = [[{"source": 0, "start": 0, "end": 9}, {"source": 1, "start": 0, "end": 3}]]
    summarizer = Summarizer(fuser="trans-linking")
    assert summarizer.fuse(PAIR, chains=chains, device="cuda", precision="float32") == summarizer.fuse(
        PAIR, chains=chains
    )


def test_the_three_front_ends_agree(linking):
    expected = linking(ORCHARD).to_dict()
    assert_cites(expected, ORCHARD)
    assert expected["summary_text"] != linking(ORCHARD, rewrite=False).text

    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"fuser": "trans-linking"})
    assert nlp(ORCHARD)._.summary.to_dict() == expected
    assert pipeline("sentence-fusion", fuser="trans-linking", device="cpu")(ORCHARD) == expected
    finished = cli("summarize", "--fuser", "trans-linking", "--format", "json", stdin=ORCHARD)
    assert (json.loads(finished.stdout), finished.stderr) == (expected, "")


def test_a_saved_pipeline_carries_the_link_ranker_and_runs_offline(linking, large_tmp_path):
    pipe = pipeline("sentence-fusion", fuser="trans-linking", device="cpu")
    pipe.save_pretrained(large_tmp_path / "saved")
    code = f"""
import sys, spacy_fusion_hf, transformers
print(ascii(transformers.pipeline("sentence-fusion", model=sys.argv[1], device="cpu")({PAIR!a})["summary_text"]))
"""
    assert run_python(code, large_tmp_path / "saved", **offline(large_tmp_path)).strip() == ascii(
        linking.fuse(PAIR).text
    )


def test_a_singleton_and_a_pair_with_no_poc_are_rewritten_from_their_own_words(linking):
    requests = [Request(PAIR[:1]), Request(("Frost ruined the pears on Sunday.", "A cellist won two prizes in May."))]
    for request, proposals in zip(
        requests, load_fuser("trans-linking", "cpu").propose(requests, batch_size=2), strict=True
    ):
        written = proposals[0].text.rstrip(".").split()
        assert proposals[0].defect is None
        assert sum(word in " ".join(request.sources) for word in written) >= 0.8 * len(written) >= 3


def test_sources_past_the_window_are_kept_whole(linking):
    long = "The crew loaded " + "crates, barrels, " * 100 + "and the mail."
    summary = linking.fuse([long, PAIR[1]])
    assert summary.text == f"{long} {PAIR[1]}"
    assert "window" in summary.sentences[0].fallback
