"""Tiny copies of the two checkers, and faithful beam search."""

import json
from pathlib import Path

import pytest
import torch

from spacy_fusion import OptionError
from spacy_fusion.fuse.factcc.checker import Checker, load_checker
from spacy_fusion.fuse.factcc.inputs import lay_out, tokenise
from spacy_fusion.fuse.factcc.manifest import Reading
from spacy_fusion.fuse.factcc.model import CHECKER_MODELS
from spacy_fusion.fuse.factcc.rescore import faithful_rescorer
from spacy_fusion.fuse.search import Search, beam_search
from spacy_fusion.fuse.uncased.pieces import Pieces
from spacy_fusion.models.folder import load_whole_model
from spacy_fusion_train.commands.factcc import evaluate_checker
from spacy_fusion_train.data.claims import ClaimPair, ClaimRow
from spacy_fusion_train.evaluate.factcc import read_cases, score_checker
from spacy_fusion_train.fit.checker import encode_pairs
from spacy_fusion_train.fit.recipe import load_recipe
from spacy_fusion_train.fit.run import fit


def row(source, kind, before, old, new, after):
    texts = {"faithful": before + old + after, "corrupt": before + new + after}
    pair = ClaimPair(origin="source", kind=kind, edit_start=len(before), wrong_from=len(before), **texts)
    return ClaimRow(sources=(source,), pairs=(pair,))


ROWS = [
    row("The ferry was out of service.", "negation added", "The ferry was ", "", "not ", "out of service."),
    row("The council has hired two boats for the island.", "number", "It hired ", "two", "six", " boats."),
    row("Port Avery has a dock.", "entity", "A dock is in ", "Avery", "March", "."),
]
SOURCES = [one.sources for one in ROWS] * 2
CLAIMS = [one.pairs[0].faithful for one in ROWS] + [one.pairs[0].corrupt for one in ROWS]
PIECES = [Pieces((20, 21, 22)), Pieces((30, 31, 32, 33, 34, 35)), Pieces((40,))]
END = 3


@pytest.fixture
def train(tiny_bert, tmp_path):
    (tmp_path / "claims.jsonl").write_text("".join(one.model_dump_json() + "\n" for one in ROWS))

    def run(name, lora_rank, base=tiny_bert, steps=80):
        parts = [{"path": str(tmp_path / "claims.jsonl")}]
        training = {"steps": steps, "batch_size": 6, "learning_rate": 5e-3, "precision": "fp32"}
        model = {"base": str(base), "revision": None, "lora_rank": lora_rank}
        overrides = {"train": parts, "validation": parts, "training": training, "model": model}
        fit(load_recipe(name, "cpu", overrides), tmp_path / name, data_folder=Path(), command="fit")
        return tmp_path / name

    return run


def untrained(tiny_bert, kind, **window):
    torch.manual_seed(0)
    model, tokenizer = load_whole_model(tiny_bert, CHECKER_MODELS[kind])
    torch.nn.init.normal_(model.verdict.weight, std=0.5)
    return Checker(model, tokenizer, Reading(kind=kind, **window))


@torch.no_grad()
def so_far(checker, source, claim):
    """Uncached log F after each piece of the claim."""
    inputs = lay_out(checker.tokenizer, [source], [claim], checker.model.device)
    return checker.model.prefix_log_support(**inputs)[0, len(source) + 2 : -1]


class BigramDecoder:
    """Ends as soon as it may, so that `min_tokens` decides when each row leaves."""

    def __init__(self):
        self.table = torch.randn(30, 30, generator=torch.Generator().manual_seed(0))
        self.table[:, END] = 4

    def step(self, prefixes):
        last = prefixes[..., -1] if prefixes.size(-1) else prefixes.new_zeros(prefixes.shape[:2])
        return self.table[last].log_softmax(-1)

    def keep(self, rows, parents):
        pass


def search(rescore=None, min_tokens=(2, 7, 4)):
    settings = Search(END, beams=3, max_tokens=10, rescore=rescore)
    return beam_search(BigramDecoder(), torch.tensor(min_tokens), settings)


@pytest.mark.parametrize("name", ["factcc", "factcc-prefix"])
@pytest.mark.parametrize("lora_rank", [0, 8])
def test_a_tiny_copy_learns_claims_by_heart_and_survives_saving(name, lora_rank, train, tmp_path, capsys):
    folder = train(name, lora_rank)
    checker = load_checker(folder)
    supports = checker.support(SOURCES, CLAIMS)
    assert [support > 0.5 for support in supports] == [True] * 3 + [False] * 3
    checker.save(tmp_path / "copy")
    assert load_checker(tmp_path / "copy").support(SOURCES, CLAIMS) == pytest.approx(supports, abs=1e-5)
    evaluate_checker(tmp_path / "claims.jsonl", folder)
    assert "number (2)" in capsys.readouterr().out


@pytest.mark.parametrize("lora_rank", [0, 8])
def test_the_sentence_checker_goes_on_from_the_prefix_checker(lora_rank, train):
    start = load_checker(base := train("factcc-prefix", lora_rank))
    checker = load_checker(train("factcc", lora_rank, base, steps=1))
    assert checker.reading.kind == "sentence"
    torch.testing.assert_close(checker.model.verdict.weight, start.model.verdict.weight, atol=0.01, rtol=0)


def test_the_prefix_checker_objects_at_the_edit_and_not_before(train):
    checker = load_checker(train("factcc-prefix", 0))
    [one] = ROWS[0].pairs
    _, corrupt = encode_pairs(checker.tokenizer, [(ROWS[0].sources[0], one)], checker.reading)
    before = len(tokenise(checker.tokenizer, [one.corrupt[: one.edit_start]])["input_ids"][0])
    assert corrupt.edit == (before, before)
    accepted = (so_far(checker, corrupt.source, corrupt.claim).exp() > 0.5).tolist()
    assert accepted == [index < before for index in range(len(corrupt.claim))]


@pytest.mark.parametrize("kind", CHECKER_MODELS)
def test_a_batch_equals_its_rows_alone_and_trains_in_bf16(kind, tiny_bert):
    checker = untrained(tiny_bert, kind)
    assert checker.support(SOURCES, CLAIMS) == pytest.approx(checker.support(SOURCES, CLAIMS, batch_size=1), rel=1e-3)
    inputs = lay_out(checker.tokenizer, [(20, 21), (22,)], [(23, 24), (25,)], checker.model.device)
    with torch.autocast("cpu", torch.bfloat16):
        loss = checker.model(**inputs, edits=torch.tensor([[0, 1], [2, 2]])).loss
    loss.backward()
    assert all(weight.grad.isfinite().all() for weight in checker.model.parameters())


@pytest.mark.parametrize("kind", CHECKER_MODELS)
def test_past_the_window_sources_are_cut_and_a_claim_has_no_support(kind, tiny_bert):
    checker = untrained(tiny_bert, kind, max_source_tokens=4, max_claim_tokens=3)
    cut, whole, too_long = checker.support([["the " * 900], ["the " * 4], ["the"]], ["ferry", "ferry", "ferry " * 4])
    assert cut == pytest.approx(whole)
    assert too_long == 0 < whole


def test_no_position_of_a_claim_sees_a_later_one(tiny_bert):
    checker = untrained(tiny_bert, "prefix")
    one, other = (so_far(checker, (20, 21), (30, 31, *end)) for end in ((32, 33), (34, 35)))
    torch.testing.assert_close(one[:2], other[:2])
    assert not torch.isclose(one[2], other[2])


def test_the_sentence_checker_reads_in_both_directions(tiny_bert):
    checker = untrained(tiny_bert, "sentence")
    one, other = (so_far(checker, (20, 21), (30, 31, *end)) for end in ((32, 33), (34, 35)))
    assert one[0] != other[0]


def test_cached_rescoring_equals_uncached_as_rows_leave(tiny_bert):
    checker = untrained(tiny_bert, "prefix")
    cached, batch_sizes = faithful_rescorer(checker, PIECES, 0.5, END), set()

    def compared(rows, prefixes, candidates):
        added = cached(rows, prefixes, candidates)
        batch_sizes.add(len(rows))
        for at, beam, rank in torch.ones_like(candidates).nonzero().tolist():
            claim = [*prefixes[at, beam].tolist(), candidates[at, beam, rank].item()]
            is_exempt = len(claim) == 1 or claim[-1] == END
            expected = 0 if is_exempt else 0.5 * so_far(checker, PIECES[rows[at]].ids, claim)[-1].item()
            assert added[at, beam, rank].item() == pytest.approx(expected, abs=1e-4)
        return added

    search(compared)
    assert batch_sizes == {1, 2, 3}


def test_alpha_zero_is_plain_search_and_a_large_alpha_is_not(tiny_bert):
    checker = untrained(tiny_bert, "prefix")
    assert search(faithful_rescorer(checker, PIECES, 0, END)) == search()
    together = [found[0].ids for found in search(faithful_rescorer(checker, PIECES, 50, END))]
    assert together != [found[0].ids for found in search()]
    assert search(faithful_rescorer(checker, PIECES[1:2], 50, END), (7,))[0][0].ids == together[1]


def test_search_refuses_a_whole_sentence_checker(tiny_bert):
    with pytest.raises(OptionError, match="trained on prefixes"):
        faithful_rescorer(untrained(tiny_bert, "sentence"), PIECES, 0.05, END)


def test_accepting_everything_has_a_balanced_accuracy_of_one_half(tmp_path):
    class Credulous:
        reading = Reading()

        def support(self, sources, claims, *, batch_size):
            return [1.0] * len(claims)

    article = "The ferry stopped. Rain fell all day. Its hull had a crack. Shops stayed open."
    rows = [{"article": article, "claim": "a crack stopped the ferry.", "label": label} for label in (1, 1, 1, 0)]
    (tmp_path / "human.jsonl").write_text("".join(json.dumps(one) + "\n" for one in rows))
    groups = read_cases(tmp_path / "human.jsonl")
    assert groups[0][0].sources == ("The ferry stopped.", "Its hull had a crack.")
    scores = score_checker(Credulous(), groups, seed=0, batch_size=2)["scores"]["all"]
    assert (scores["accuracy"]["mean"], scores["balanced accuracy"]["mean"]) == (75, 50)
