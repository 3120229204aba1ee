import json

import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

from command import train_cli
from spacy_fusion import InputError, ModelError
from spacy_fusion.fuse.ranking import Entry
from spacy_fusion.verify.entailment import EntailmentModel
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.data.verdicts import LabelledClaim, questions_about, read_verdicts
from spacy_fusion_train.fit.recipe import load_recipe
from spacy_fusion_train.fit.run import fit
from support import PAIR, assert_one_line_error

CPU = torch.device("cpu")
TAUGHT = {"the ferry stopped": (0.98, 0.01), "the island sank": (0.01, 0.98), "a crack": (0.01, 0.01)}


@pytest.fixture(scope="module")
def tiny_entailment(tiny_bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-entailment")
    labels = dict(enumerate(["neutral", "entailment", "contradiction"]))
    torch.manual_seed(0)
    BertForSequenceClassification(BertConfig.from_pretrained(tiny_bert, id2label=labels)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(folder)
    return folder


def test_the_teacher_is_asked_about_two_unlike_beams_that_the_word_rules_pass():
    row = Row("a", ("Orr sold the old boat.", "He kept the nets."), "Orr sold 3 boats.")
    beams = ["Orr sold 2 boats.", "Orr sold the old boat and kept the nets.", "Orr sold the boat and kept the nets."]
    questions = questions_about(row, [Entry(text, -1.0) for text in [*beams, "Orr sold the nets."]])
    premise = " ".join(row.sources)
    assert questions[:2] == [(premise, beams[1]), (premise, "Orr sold the nets.")]
    assert len(questions) == 3


def test_label_writes_the_teachers_verdicts(tiny_entailment, tmp_path):
    (tmp_path / "rows.jsonl").write_text(json.dumps({"sources": PAIR, "target": "The ferry stopped."}))
    arguments = tmp_path / "rows.jsonl", "--teacher", tiny_entailment, "-o", tmp_path / "verdicts.jsonl"
    finished = train_cli("label", *arguments)
    assert finished.returncode == 0, finished.stderr
    first, *_ = read_verdicts(tmp_path / "verdicts.jsonl")
    verdict = EntailmentModel(tiny_entailment, CPU).judge(first.premise, first.claim)
    assert first.premise == " ".join(PAIR)
    assert (first.entailment, first.contradiction) == pytest.approx(
        (verdict.entailment, verdict.contradiction), abs=0.05
    )


def test_the_judge_may_not_teach(tmp_path):
    arguments = "rows.jsonl", "--teacher", "facebook/bart-large-mnli", "-o", tmp_path / "verdicts.jsonl"
    assert_one_line_error(train_cli("label", *arguments), "judge")


def test_a_student_learns_each_verdict_and_saves_whole(tiny_entailment, tmp_path):
    claims = (
        LabelledClaim(premise=PAIR[0], claim=claim, entailment=entailment, contradiction=contradiction)
        for claim, (entailment, contradiction) in TAUGHT.items()
    )
    (tmp_path / "verdicts.jsonl").write_text("".join(f"{claim.model_dump_json()}\n" for claim in claims))
    parts = [{"path": "verdicts.jsonl"}]
    training = {"steps": 60, "batch_size": 3, "learning_rate": 2e-2, "precision": "fp32"}
    overrides = {"train": parts, "validation": parts, "model": {"base": str(tiny_entailment)}, "training": training}
    fit(load_recipe("entailment", "cpu", overrides), tmp_path / "out", data_folder=tmp_path, command="fit")
    EntailmentModel(tmp_path / "out", CPU).save(tmp_path / "whole")
    for folder in ("out", "whole"):
        student = EntailmentModel(tmp_path / folder, CPU)
        for claim, taught in TAUGHT.items():
            verdict = student.judge(PAIR[0], claim)
            assert (verdict.entailment, verdict.contradiction) == pytest.approx(taught, abs=0.15)


def test_verdicts_version_1(tmp_path):
    line = '{"format_version":1,"premise":"It sank.","claim":"It floats.","entailment":0.01,"contradiction":0.9}'
    (tmp_path / "verdicts.jsonl").write_text(line)
    assert [one.contradiction for one in read_verdicts(tmp_path / "verdicts.jsonl")] == [0.9]


def test_a_bad_verdict_is_named_by_its_line(tmp_path):
    (tmp_path / "verdicts.jsonl").write_text('{"premise": "A.", "claim": "B.", "entailment": 7, "contradiction": 0}')
    with pytest.raises(InputError, match=r"line 1.*entailment"):
        list(read_verdicts(tmp_path / "verdicts.jsonl"))


def test_a_folder_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "entailment.json").write_text('{"format_version": 2}')
    with pytest.raises(ModelError, match="upgrade"):
        EntailmentModel(tmp_path, CPU)
