"""The int8 path against torch, and its promise that a result never depends on its neighbours."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

import spacy_fusion_hf  # noqa: F401
from command import cli
from spacy_fusion import OptionError, Summarizer
from spacy_fusion.engine import Engine
from spacy_fusion.fuse.batching import propose_in_batches
from spacy_fusion.fuse.manifest import Decoding, Seq2SeqManifest
from spacy_fusion.fuse.prompt import Controls, encode_prompt
from spacy_fusion.fuse.quantized import Int8Fuser
from spacy_fusion.fuse.registry import load_fuser
from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
from spacy_fusion.int8.graph import Channels, Graph
from spacy_fusion.int8.history import History
from spacy_fusion.int8.lanes import in_lanes
from spacy_fusion.int8.session import Session
from spacy_fusion.jobs import summary_job
from spacy_fusion.loader import Loader
from spacy_fusion.models import device
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.records import Proposal, Request
from spacy_fusion.settings import Settings
from spacy_fusion.words import content_stems
from support import ARTICLE, FERRY, ORCHARD, PAIR, assert_one_line_error, needs_cuda, run_python

SENTENCES = [sentence.text for text in (FERRY, ORCHARD) for sentence in split_sentences(text)]
GROUPS = [PAIR, SENTENCES[:2], SENTENCES[5:6], SENTENCES[7:9], SENTENCES[:8], ["Stop."]]


@pytest.fixture(scope="module")
def fuser(summarizer):
    return load_fuser("default", "cpu", "auto")


@pytest.fixture(scope="module")
def prompts(fuser):
    return [encode_prompt(fuser.pieces, group, Controls("exact", "prose", ("more",) * len(group))) for group in GROUPS]


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_each_beam_has_the_score_that_torch_gives_its_tokens(fuser, prompts):
    model, errors = load_fuser("default", "cpu").model, []
    for prompt, beams in zip(prompts[:4], fuser._generate(prompts[:4]), strict=True):
        for beam in (one for one in beams if len(one.ids) > 1):  # an empty one is too unlikely to score well
            labels = torch.tensor([[*beam.ids, fuser.pieces.end_id]])
            with torch.inference_mode():
                per_token = -model(input_ids=torch.tensor([prompt]), labels=labels).loss.item()
            errors.append(abs(beam.score * labels.numel() ** (fuser.decoding.length_penalty - 1) - per_token))
    assert len(errors) >= 12
    assert np.mean(errors) < 0.05
    assert max(errors) < 0.15


def test_neighbours_do_not_change_a_beam_by_a_bit(fuser, prompts):
    assert fuser._generate(prompts) == [fuser._generate([prompt])[0] for prompt in prompts]


def test_summaries_are_the_same_for_any_batch_size_and_threads(summarizer, two_threads):
    texts = [ORCHARD, ARTICLE, FERRY]
    together = [summary.sentences for summary in summarizer.pipe(texts)]
    torch.set_num_threads(1)
    assert together == [summary.sentences for summary in summarizer.pipe(texts, batch_size=1)]
    assert any(sentence.support for sentences in together for sentence in sentences)


def test_threads_share_one_summarizer_from_its_first_call(summarizer):
    shared, texts = Summarizer(), [ORCHARD, FERRY] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared, texts)) == [summarizer(ORCHARD), summarizer(FERRY)] * 2


def test_a_rewrite_may_use_other_forms_of_its_sources_words_and_no_other_rare_word(fuser):
    pieces = fuser.pieces
    own = fuser._model.shortlist.own_ids(pieces.encode("Inspectors were defending Skerrow."), pieces)
    allowed = {*own, *range(fuser._model.shortlist.common)}
    assert allowed.issuperset(pieces.encode(" inspectors defends Skerrow"))
    assert not allowed.issuperset(pieces.encode(" Kremlin"))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.randoms(use_true_random=True))
def test_each_beam_sees_exactly_its_ancestors(random):
    history, pasts = History(1, 5, 1, 2), [[[]] for _ in range(5)]
    for step in range(40):
        marks = step * 100 + 1 + np.arange(len(pasts) * len(pasts[0]), dtype=np.float32).reshape(len(pasts), 1, -1, 1)
        digits = np.concatenate(divmod(marks, 100), axis=-1).astype(np.uint8)  # [rows, 1, beams, 2]
        new = {"keys": digits, "key_peaks": marks, "values": digits, "value_peaks": marks}
        origins = random.sample(range(len(pasts)), max(1, len(pasts) - (random.random() < 0.1)))
        parents = [[random.randrange(len(pasts[0])) for _ in range(4)] for _ in origins]
        history.advance({f"new_history0_{part}": new[part] for part in new}, np.array(origins), np.array(parents))
        pasts = [
            [[*pasts[row][beam], marks[row, 0, beam, 0]] for beam in beams]
            for row, beams in zip(origins, parents, strict=True)
        ]
    state = history.inputs()
    stored = np.stack(  # [parts, rows, 1, places]
        [
            [100, 1] @ state["history0_keys"],
            state["history0_values"] @ [100, 1],
            state["history0_key_peaks"][:, :, 0],
            state["history0_value_peaks"][:, :, 0],
        ]
    )
    for row, beams in enumerate(pasts):
        for beam, past in enumerate(beams):
            seen = stored[:, row, 0, state["history_mask"][row, 0, beam] == 0]
            assert (seen == seen[0]).all()
            assert sorted(seen[0]) == past


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.integers(1, 120), max_size=60), st.integers(1, 20), st.integers(1, 4))
def test_each_request_that_fits_is_in_one_batch_within_the_limits(lengths, batch_size, lanes):
    batches = []

    def generate(batch):
        batches.append([lengths[index] for index in batch])
        return [[Proposal(str(index))] for index in batch]

    proposed = propose_in_batches(lengths, generate, window=100, batch_size=batch_size, max_tokens=400, lanes=lanes)
    assert [one.text for (one,) in proposed] == [str(at) if size <= 100 else "" for at, size in enumerate(lengths)]
    assert sum(map(len, batches)) == sum(size <= 100 for size in lengths)
    assert all(one == sorted(one) and len(one) <= batch_size and len(one) * one[-1] <= 400 for one in batches)


def test_lanes_get_like_shares_of_the_tokens():
    lengths, shares = [20] * 8 + [80] * 4, []

    def generate(batch):
        shares.append(sum(lengths[index] for index in batch))
        return [[] for _ in batch]

    propose_in_batches(lengths, generate, window=100, batch_size=32, lanes=2)
    assert shares == [240, 240]


def test_the_bias_makes_up_for_rounded_weights(tmp_path):
    """The layer has an outsized weight for each output, and inputs whose mean is far from zero."""
    torch.manual_seed(0)
    states, narrow = torch.randn(64, 512) + 1, torch.nn.Linear(512, 32).requires_grad_(False)
    narrow.weight[:, 0], states[:, 0] = 2, 0
    inputs = torch.nn.functional.gelu(states)

    def error(calibration):
        graph = Graph(calibration)
        graph.output("result", graph.linear(graph.op("Gelu", graph.input("states", np.float32)), narrow))
        graph.write(path := tmp_path / f"{len(calibration)}.onnx")
        return np.abs(Session(path)({"states": states.numpy()})["result"] - narrow(inputs).numpy()).mean()

    assert error({narrow: Channels(*torch.std_mean(inputs, 0))}) < 0.8 * error({}) < 0.12


@pytest.mark.parametrize(
    ("premise", "claim"),
    [
        (" ".join(PAIR), "The ferry stopped after a crack was found."),
        (" ".join(PAIR), "The ferry kept running on Monday."),
        (FERRY, "Repairs will take a year. [SEP]"),
        (ARTICLE, "The ferry has carried freight since 1987."),  # past the distances that have a bucket each
    ],
    ids=["follows", "contradicts", "neutral", "long"],
)
def test_the_entailment_model_agrees_with_torch(premise, claim, in_float32):
    quick, exact = (loader.entailment("cpu", precision) for loader, precision in in_float32)
    assert (quick._runner._session is None, exact._runner._session is None) == (False, True)
    assert vars(quick.judge(premise, claim)) == pytest.approx(vars(exact.judge(premise, claim)), abs=0.1)


@pytest.fixture(scope="module")
def in_float32(summarizer):
    return (Loader(), "auto"), (Loader(), "float32")


def test_the_encoder_agrees_with_torch(in_float32, two_threads):
    texts = [*SENTENCES, ARTICLE]
    quick, exact = (loader.encoder("cpu", precision).vectors(texts) for loader, precision in in_float32)
    assert 0.99 < (quick * exact).sum(1).min() < 1


def test_a_model_with_no_int8_form_runs_in_torch(tiny_fuser, tmp_path):
    other = shutil.copytree(tiny_fuser, tmp_path / "other")
    (other / "config.json").write_text((other / "config.json").read_text().replace('"gelu"', '"relu"'))
    assert isinstance(load_fuser(str(tiny_fuser), "cpu", "auto"), Int8Fuser)
    assert isinstance(load_fuser(str(other), "cpu", "auto"), Seq2SeqFuser)


def test_an_int8_fuser_pickles_and_saves_its_full_weights_after_its_folder_is_gone(tiny_fuser, tmp_path):
    folder = shutil.copytree(tiny_fuser, tmp_path / "fuser")
    Seq2SeqManifest(decoding=Decoding(beams=3, max_target_tokens=6)).write(folder)
    fuser, requests = load_fuser(str(folder), "cpu", "auto"), [Request(("A literal </s> stays.", PAIR[0]))]
    copy = pickle.loads(pickle.dumps(fuser))
    assert copy.pieces.encode("</s>") == fuser.pieces.encode("</s>") != [fuser.pieces.end_id]
    assert copy.propose(requests, batch_size=1) == fuser.propose(requests, batch_size=1)
    shutil.rmtree(folder)
    fuser.save(tmp_path / "saved")
    saved, original = (load_fuser(str(one), "cpu") for one in (tmp_path / "saved", tiny_fuser))
    assert saved.decoding.beams == 3
    torch.testing.assert_close(saved.model.state_dict(), original.model.state_dict(), rtol=0, atol=0)


def test_an_unknown_precision_is_refused():
    with pytest.raises(OptionError, match="precision must be 'auto' or"):
        Summarizer(precision="int4")
    assert_one_line_error(cli("fuse", *PAIR, "--precision", "int4"), "--precision")


def test_auto_means_half_precision_where_there_is_cuda(monkeypatch):
    assert device.place("cpu", "auto").is_int8
    monkeypatch.setattr(device, "resolve_device", torch.device)
    assert (device.place("cuda:1", "auto").dtype, device.place("mps", "auto").dtype) == (torch.float16, torch.float32)


@pytest.mark.parametrize(
    ("where", "precision", "kind"), [("cpu", "float16", "cpu"), pytest.param("auto", "auto", "cuda", marks=needs_cuda)]
)
def test_every_model_runs_in_half_precision(where, precision, kind):
    summarizer, loader = Summarizer(device=where, precision=precision), Loader()
    (sentence,) = summarizer.fuse(PAIR).sentences
    assert (sentence.method, sentence.support > 0.9) == ("fused", True)
    assert loader.encoder(where, precision).similarity(PAIR[0], "The boat halted.") > 0.3
    fuser = loader.fuser(Settings(device=where, precision=precision))
    for holder in (fuser, loader.entailment(where, precision)._runner, loader.encoder(where, precision)._runner):
        assert (holder.model.device.type, holder.model.dtype) == (kind, torch.float16)


@pytest.mark.parametrize("name", ["trans-linking", "event-graph"])
@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_papers_fusers_run_in_half_precision(name, where):
    fused = Summarizer(fuser=name, device=where, precision="float16", check=False, alpha=0.05).fuse(PAIR)
    assert fused.sentences[0].fallback is None
    assert len(content_stems(fused.text) & content_stems(" ".join(PAIR))) >= 4


def test_help_imports_no_model_library():
    code = """
import contextlib, io, sys
import spacy_fusion.cli, spacy_fusion_train.cli
for program, commands in ((spacy_fusion.cli, ["summarize", "merge"]), (spacy_fusion_train.cli, ["fit", "benchmark"])):
    for arguments in ([], *([command] for command in commands)):
        sys.argv = ["program", *arguments, "--help"]
        with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()) as text:
            program.main()
        assert "Usage" in text.getvalue()
print(sorted({"torch", "transformers", "spacy", "onnxruntime", "onnx", "tokenizers"} & sys.modules.keys()))
"""
    assert run_python(code) == "[]\n"


def test_a_run_loads_only_what_it_uses_and_stays_off_the_network(summarizer):
    code = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("network", arguments)
        raise OSError("no network")
sys.addaudithook(refuse)
from spacy_fusion import Summarizer
def loaded():
    return [name for name in ("onnxruntime", "onnx", "peft", "transformers.modeling_utils") if name in sys.modules]
Summarizer(rewrite=False)(sys.argv[1])
print(loaded())
print(Summarizer().fuse(sys.argv[2:]).sentences[0].method, loaded())
"""
    assert run_python(code, FERRY, *PAIR) == "[]\nfused ['onnxruntime']\n"


def test_a_fuser_in_half_precision_saves_its_full_weights(tiny_fuser, tmp_path):
    half = load_fuser(str(tiny_fuser), "cpu", "float16")
    half.save(tmp_path)
    saved, original = (load_fuser(str(one), "cpu").model.state_dict() for one in (tmp_path, tiny_fuser))
    assert half.model.dtype == torch.float16
    torch.testing.assert_close(saved, original, rtol=0, atol=0)


def test_the_transformers_pipeline_runs_the_weights_and_dtype_that_it_is_given(tiny_fuser):
    def built(model, **options):
        return pipeline("sentence-fusion", model=model, device="cpu", check=False, **options)

    stored, prompts = built(str(tiny_fuser)), [[0, 40, 41, 2]]
    before = stored._fuser._generate(prompts)
    with torch.no_grad():
        stored.model.lm_head.weight.mul_(3)
    changed = built(stored.model)._fuser
    assert isinstance(changed, Int8Fuser)
    assert changed._generate(prompts) != before
    assert isinstance(built(str(tiny_fuser), dtype=torch.float32)._fuser, Seq2SeqFuser)
    with pytest.raises(OptionError, match="precision is set when"):
        stored(PAIR, precision="float32")


def test_lanes_keep_the_order_and_pass_on_an_error():
    assert in_lanes(str, range(50), 3) == list(map(str, range(50)))
    with pytest.raises(ZeroDivisionError):
        in_lanes(lambda number: 1 / (number - 7), range(50), 3)


def test_the_first_batch_is_small_and_so_is_one_of_long_documents():
    def sizes(texts, **options):
        jobs = (summary_job(text, at) for at, text in enumerate(texts))
        return list(map(len, Engine(Settings(**options), Loader()).batches(jobs)))

    assert sizes([FERRY] * 50) == [8, 32, 10]
    assert sizes([FERRY] * 5, batch_size=2) == [2, 2, 1]
    assert sizes(["word " * 120_000] * 5) == [2, 2, 1]
