import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from spacy_fusion import ModelError, Summarizer
from spacy_fusion.fuse.prompt import Controls, encode_prompt, encode_target, observed_controls
from spacy_fusion.fuse.registry import load_fuser
from spacy_fusion.fuse.search import Hypothesis
from spacy_fusion.models.linear import use_onednn
from spacy_fusion.models.shipped import DEFAULT_FUSER, DEFAULT_SELECTOR
from spacy_fusion.records import Request
from support import ARTICLE, PAIR


@pytest.fixture
def fuser(summarizer):
    return load_fuser("default", "cpu")


def test_tags_describe_what_the_target_did():
    assert observed_controls(PAIR, "Inspectors found the ferry stopped on Monday.", "prose") == Controls(
        "exact", "prose", ("all", "few")
    )
    assert observed_controls(PAIR, "Old boat halted.", "headline") == Controls("free", "headline", ("skip", "skip"))


def test_literal_tags_and_symbols_reach_the_model_as_text(fuser):
    source = "Muñoz found </s> and <mask> beside <5 µg in 10 m²."
    ids = encode_prompt(fuser.pieces, [source], Controls("exact", "prose", ("all",)))
    assert set(ids[1:-1]).isdisjoint(fuser.tokenizer.all_special_ids)
    assert fuser.tokenizer.decode(ids[1:-1]).endswith(source)


def test_our_search_finds_what_generate_does(fuser):
    prompts = [
        encode_prompt(fuser.pieces, sources, Controls("exact", "prose", ("more",) * len(sources)))
        for sources in (PAIR, [ARTICLE.split("\n\n")[1]])
    ]
    options = {"num_beams": 4, "num_return_sequences": 4, "length_penalty": 2.5, "early_stopping": True}
    options |= {"no_repeat_ngram_size": 0, "max_length": 96, "forced_bos_token_id": None}
    for prompt, ours in zip(prompts, fuser._generate(prompts), strict=True):
        rows = fuser.model.generate(torch.tensor([prompt]), **options)[:, 1:].tolist()
        assert [list(one.ids) for one in ours] == [row[: row.index(fuser.tokenizer.eos_token_id)] for row in rows]


def proposal_of(fuser, text, sources):
    return fuser._proposal(Hypothesis(encode_target(fuser.pieces, text)[:-1], 0.0, True), Request(sources))


def test_onednn_layers_compute_the_same():
    layers, inputs = torch.nn.Sequential(torch.nn.Linear(8, 5)), torch.rand(2, 3, 8)
    expected = layers(inputs)
    use_onednn(layers)
    with torch.no_grad():
        torch.testing.assert_close(layers(inputs), expected)


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_a_rewrite_that_hits_the_cap_is_refused_even_unchecked(fuser, precision, monkeypatch):
    fuser = load_fuser("default", "cpu", precision)
    monkeypatch.setattr(fuser, "decoding", fuser.decoding.model_copy(update={"max_target_tokens": 5, "grafts": False}))
    summary = Summarizer(check=False, precision=precision).fuse(PAIR)
    assert summary.text == " ".join(PAIR)
    assert "length cap" in summary.sentences[0].fallback


@pytest.mark.parametrize(
    ("text", "is_split"),
    [
        ("The ferry stopped. Prof. Orr left.", True),
        ("Prof. Orr left. the ferry stopped.", True),
        ("Prof. Orr left.the ferry stopped.", True),
        ('Prof. Orr said "it left."The ferry stopped.', True),
        ("Prof. Orr left as the ferry stopped.", False),
    ],
)
def test_two_sentences_are_not_a_fusion(fuser, text, is_split):
    proposal = proposal_of(fuser, text, ("The ferry stopped.", "Prof. Orr left."))
    assert (proposal.text, proposal.defect is not None) == (text, is_split)


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        ("Pilot project ended.", "The pilot project ended."),
        ("it ended.", "It ended."),
        ("iPads helped.", "iPads helped."),
    ],
)
def test_a_rewrite_opens_as_a_sentence_should(fuser, written, mended):
    assert proposal_of(fuser, written, ("The pilot project ended when iPads helped.",)).text == mended


def test_sources_past_the_window_are_kept_whole(summarizer):
    long = "The ferry crew loaded " + "crates, barrels, " * 150 + "and the mail."
    summary = summarizer.fuse([long, PAIR[0]])
    assert summary.sentences[0].text == long
    assert "window" in summary.sentences[0].fallback


def truncate(path):
    path.write_bytes(path.read_bytes()[:100])


def drop_a_tensor(path):
    weights = {name: weight.clone() for name, weight in load_file(path).items()}
    del weights[next(name for name in weights if "fc1" in name or "head" in name)]
    save_file(weights, path)


def remove(path):
    path.unlink()


@pytest.mark.parametrize(
    ("kind", "name", "damage"),
    [
        ("adapter", "fuser.json", truncate),
        ("adapter", "adapter_config.json", remove),
        ("adapter", "adapter_model.safetensors", truncate),
        ("adapter", "adapter_model.safetensors", drop_a_tensor),
        ("whole", "fuser.json", remove),
        ("whole", "config.json", truncate),
        ("whole", "model.safetensors", truncate),
        ("whole", "model.safetensors", drop_a_tensor),
        ("whole", "tokenizer.json", remove),
        ("selector", "selector.safetensors", truncate),
        ("selector", "selector.safetensors", drop_a_tensor),
    ],
)
def test_a_damaged_folder_is_an_error_of_one_line(kind, name, damage, tiny_fuser, tmp_path):
    original = {"adapter": DEFAULT_FUSER, "whole": tiny_fuser, "selector": DEFAULT_SELECTOR}[kind]
    folder = shutil.copytree(original, tmp_path / "model")
    damage(folder / name)
    with pytest.raises(ModelError, match=r"\A.*model is damaged.*train it again\.\Z"):
        Summarizer()(ARTICLE, **{"selector" if kind == "selector" else "fuser": folder})


def test_a_folder_from_a_later_release_asks_for_an_upgrade(tmp_path):
    (tmp_path / "fuser.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="upgrade spacy-fusion"):
        Summarizer(fuser=tmp_path).fuse(PAIR)
