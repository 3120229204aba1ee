"""Faithful beam search with the shipped prefix checker and Trans-Linking."""

import pytest
from transformers import pipeline

import spacy_fusion_hf  # noqa: F401
from spacy_fusion import OptionError, Summarizer
from spacy_fusion.loader import Loader
from spacy_fusion.records import Request
from spacy_fusion.settings import Settings
from support import needs_cuda, offline, run_python

PAIR = ("David Penn was arrested in Port Avery on Monday.", "He was charged with fraud after he sold his boat.")


@pytest.fixture(scope="module")
def loader():
    return Loader()


def test_the_checker_finds_a_changed_pronoun(loader):
    right, wrong = loader.checker("cpu").support([PAIR] * 2, [PAIR[1], PAIR[1].replace("he sold", "she sold")])
    assert right > 0.5 > wrong


def test_the_checker_steers_the_search(loader):
    def proposals(alpha):
        fuser = loader.fuser(Settings(fuser="trans-linking", alpha=alpha))
        return fuser.propose([Request(PAIR)], batch_size=1)[0]

    assert proposals(1e-9) == proposals(0) != proposals(50)


def test_alpha_is_refused_where_it_cannot_apply():
    with pytest.raises(OptionError, match="only to the papers' fusers"):
        Summarizer(fuser="concat", alpha=0.05).fuse(PAIR)
    with pytest.raises(OptionError, match="alpha must be"):
        Summarizer(alpha=-1)


def test_a_saved_pipeline_searches_faithfully_offline(large_tmp_path):
    pipe = pipeline("sentence-fusion", fuser="trans-linking", device="cpu", alpha=0.05)
    pipe.save_pretrained(large_tmp_path / "saved")
    code = (
        "import sys, spacy_fusion_hf, transformers;"
        "print(transformers.pipeline('sentence-fusion', model=sys.argv[1])(tuple(sys.argv[2:]))['summary_text'])"
    )
    written = run_python(code, large_tmp_path / "saved", *PAIR, **offline(large_tmp_path))
    assert written.strip() == pipe(PAIR)["summary_text"]


@needs_cuda
def test_a_gpu_writes_what_a_cpu_does():
    summarizer = Summarizer(fuser="trans-linking", alpha=0.05)
    on_gpu, on_cpu = (
        summarizer.fuse(PAIR, chains=[], device=device, precision="float32") for device in ("cuda", "cpu")
    )
    assert on_gpu == on_cpu
