import gzip
import json
import math

import numpy as np
import pytest
import torch
from nltk.translate.bleu_score import corpus_bleu

from command import train_cli
from spacy_fusion import InputError, Summarizer
from spacy_fusion.loader import Loader
from spacy_fusion.records import Chain, Mention
from spacy_fusion_train.data.coreference import ClusteredText, PronounChoice, read_labelled
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate.bertscore import BertScorer, bertscore_f1
from spacy_fusion_train.evaluate.links import score_links
from spacy_fusion_train.evaluate.ngrams import (
    bleu,
    character_bleu_counts,
    extractiveness,
    treebank_tokens,
    word_bleu_counts,
)

OUTPUTS = ["the ferry stopped on monday at noon .", "a crack was found in the old hull today ."]
REFERENCES = ["the old ferry stopped on monday at dawn , they said .", "divers found a crack in the old hull ."]


def test_tokens_are_the_treebanks():
    assert treebank_tokens(["It can't (yet).", "“Go,” Ann said."]) == [
        *["it", "ca", "n't", "-lrb-", "yet", "-rrb-", "."],
        *["``", "go", ",", "''", "ann", "said", "."],
    ]


def test_both_bleus_match_nltk_which_the_paper_fed_with_strings():
    def ours(count):
        return bleu(
            np.sum([count(one.split(), other.split()) for one, other in zip(OUTPUTS, REFERENCES, strict=True)], 0)
        )

    by_words = corpus_bleu([[one.split()] for one in REFERENCES], [one.split() for one in OUTPUTS])
    by_characters = corpus_bleu([[f"{one} "] for one in REFERENCES], [f"{one} " for one in OUTPUTS])
    assert (ours(word_bleu_counts), ours(character_bleu_counts)) == pytest.approx((100 * by_words, 100 * by_characters))
    assert 0 < by_words < by_characters


def test_extractiveness_is_unclipped():
    assert [extractiveness("aabd", "abc", order) for order in (1, 2, 3)] == [(300, 4), (100, 3), (0, 2)]


def test_bertscore_matches_greedily_and_scores_no_special_token():
    special, first, second = torch.eye(3)
    between = (first + second) / math.sqrt(2)
    precision, recall = 1, (1 + math.sqrt(0.5)) / 2
    score = bertscore_f1(torch.stack([special, first, special]), torch.stack([second, first, between, second]))
    assert score == pytest.approx(2 * precision * recall / (precision + recall))


def test_bertscore_prefers_a_paraphrase():
    texts = ["The ferry stopped.", "the ferry stopped .", "The boat halted.", "Pears are sold here by weight."]
    reference, *others = BertScorer(torch.device("cpu")).embed(texts)
    same, paraphrase, unrelated = (bertscore_f1(other, reference) for other in others)
    assert same == pytest.approx(1)
    assert same > paraphrase > unrelated + 0.1


def means(scores, name):
    return [round(figure["mean"]) for figure in scores[name].values()]


def test_links_are_matched_by_head_word():
    def row(first, second, one, other):
        spans = ((0, first.index(one), one), (1, second.index(other), other))
        return Row(
            "a",
            (first, second),
            "",
            (Chain(tuple(Mention(at, start, start + len(text)) for at, start, text in spans)),),
        )

    rows = [
        row("Lena Marsh, a pilot, docked.", "She left.", "Lena Marsh, a pilot", "She"),
        row("The ferry hit a pier.", "The ferry left a mess.", "a pier", "a mess"),
    ]
    scores = score_links(rows, Loader(), seed=0)
    assert means(scores, "all links") == [50, 50, 50]
    assert means(scores, "exact string match") == [0, 0, 0]
    assert means(scores, "pronoun links") == [100, 100, 100]


def test_gap_and_gum_are_read_and_scored(tmp_path):
    text = "David Penn hired Sarah Orr. She was glad."
    gap = {"Text": text, "Pronoun": "She", "Pronoun-offset": 28, "A": "David Penn", "A-offset": 0}
    gap |= {"B": "Sarah Orr", "B-offset": 17}
    gum = {
        "document": text,
        "split": "test",
        "tokens": [["David", "Penn", "hired", "Sarah", "Orr", "."], ["She", "was"]],
    }
    for is_right in (True, False):
        gum["clusters"] = [{"mentions": [[0, 3, 5] if is_right else [0, 0, 2], [1, 0, 1]]}]
        labels = {"A-coref": str(not is_right).upper(), "B-coref": is_right}
        for row, kind in ((gap | labels, PronounChoice), (gum, ClusteredText)):
            (tmp_path / "rows.jsonl").write_text(json.dumps(row))
            texts = list(read_labelled(tmp_path / "rows.jsonl"))
            assert isinstance(texts[0], kind)
            assert means(score_links(texts, Loader(), seed=0), "pronoun links") == [100 * is_right] * 3


@pytest.mark.parametrize(
    "row",
    [
        {"Text": None, "Pronoun": "She", "A": "Ann", "A-offset": 0, "A-coref": True, "B-coref": False},
        {"Text": "Ann left.", "Pronoun": "She", "A-coref": "maybe"},
        {"document": "Other words.", "split": "test", "tokens": [["Ann", "left"]], "clusters": []},
    ],
)
def test_a_bad_row_of_gap_or_gum_is_named(row, tmp_path):
    (tmp_path / "rows.jsonl").write_text(f"\n{json.dumps(row)}")
    with pytest.raises(InputError, match="line 2"):
        list(read_labelled(tmp_path / "rows.jsonl"))


def test_the_random_baseline_copies_one_source_and_repeats_itself():
    pairs = [(f"Boat {number} sank.", f"Crew {number} swam.") for number in range(12)]
    first, second = ([Summarizer(fuser="random", check=False).fuse(pair).text for pair in pairs] for _ in range(2))
    assert first == second
    assert {pair.index(text) for pair, text in zip(pairs, first, strict=True)} == {0, 1}


def test_one_command_prints_table_1_and_reuses_its_outputs(tmp_path):
    header = "article_sents\tsummary_sent\tarticle_id\tsent_2_start_token_idx\tcoref_chains"
    chains = json.dumps({"coref_chain_0": [{"start": 0, "end": 2}, {"start": 6, "end": 7}]})
    line = (
        f"The ferry stopped on Monday . It will be towed to port .\tthe ferry will be towed to port .\t0\t6\t{chains}"
    )
    (tmp_path / "fusion").mkdir()
    for name in ("cnndm-test", "poc-test"):
        (tmp_path / "fusion" / f"{name}.tsv.gz").write_bytes(gzip.compress(f"{header}\n{line}\n".encode()))
    arguments = ["table1", "--data", tmp_path, "--runs", tmp_path, "--outputs", tmp_path / "outputs"]

    finished = train_cli(*arguments)
    assert "transformer is left out" in finished.stderr
    assert "| *published* " in finished.stdout
    assert "| trans-linking minus first sentence, cut " in finished.stdout

    for saved in (tmp_path / "outputs").glob("trans-linking*"):
        saved.write_text('["The ferry will be towed to port."]')
    scores = json.loads(train_cli(*arguments, "--format", "json").stdout)["poc"]["scores"]
    for metric in ("rouge1", "bleu_words", "bleu_characters", "bertscore"):
        assert scores["trans-linking"][metric]["mean"] == pytest.approx(100, abs=0.01)
    assert scores["concat"]["tokens"]["mean"] == 13
