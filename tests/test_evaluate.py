import json

import pytest
from rouge_score.rouge_scorer import RougeScorer

from command import train_cli
from spacy_fusion import InputError
from spacy_fusion.fuse.registry import load_fuser
from spacy_fusion.scoring import rouge
from spacy_fusion.settings import Settings
from spacy_fusion_train.benchmark import scaling
from spacy_fusion_train.data.records import Article, Row
from spacy_fusion_train.data.sift import sift
from spacy_fusion_train.data.split import split_rows
from spacy_fusion_train.evaluate.ablation import ablate
from spacy_fusion_train.evaluate.bootstrap import estimate, paired_difference
from spacy_fusion_train.evaluate.checks import ProductChecks, recased
from spacy_fusion_train.evaluate.metrics import is_fused_by_alignment, is_fused_by_words
from spacy_fusion_train.evaluate.report import make_report
from spacy_fusion_train.evaluate.systems import add_entailed, run_system
from support import ARTICLE, FERRY, ORCHARD, PAIR, run_program
from tiny import ScriptedFuser

FUSED = "The ferry stopped after inspectors found a crack."


def test_rouge_is_rouge_scores_with_stemming():
    output, reference = ARTICLE.split("\n\n")[1:3], FERRY.split(". ")
    stock = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
    expected = stock.score("\n".join(reference), "\n".join(output))
    assert rouge(output, reference) == {kind: score.fmeasure for kind, score in expected.items()}


@pytest.mark.parametrize(
    ("sentence", "by_words", "by_alignment"),
    [
        (FUSED, True, True),
        ("Inspectors found a crack in the ferry.", False, False),
        ("Inspectors found a crack, stopping ferries for now.", False, True),
    ],
)
def test_the_two_fusion_rates_differ(sentence, by_words, by_alignment):
    assert (is_fused_by_words(sentence, PAIR), is_fused_by_alignment(sentence, PAIR)) == (by_words, by_alignment)


def test_intervals_match_the_normal_approximation_and_pair_their_rows():
    coin = [(number % 2, 1) for number in range(400)]
    result = estimate(coin, seed=0)
    assert (result.mean, result.low, result.high) == pytest.approx((0.5, 0.451, 0.549), abs=0.008)
    gain = paired_difference([(total + 2, 1) for total, _ in coin], coin, seed=0)
    assert (gain.low, gain.high) == pytest.approx((2, 2))


def test_a_fallback_is_scored_as_it_stands_and_is_no_fusion():
    run = run_system([Row("a", PAIR, FUSED)], Settings(fuser=ScriptedFuser(lambda sources: ["It lost 9 cars."])))
    (ours,), (concat,) = run.measured["system"], run.measured["concat"]
    assert ours["rouge1"] == concat["rouge1"]
    assert [ours[name][0] for name in ("fallback", "fused_words", "fused_aligned")] == [100, 0, 0]


def test_the_oracle_beats_the_lead_and_the_equal_lead_is_equal():
    articles = [Article("a", ORCHARD, ("The union has asked the province for loans",))]
    settings = Settings(selector="oracle", rewrite=False)
    report = make_report(run_system(articles, settings), articles, settings, seed=0)
    scores = report["scores"]
    assert scores["system"]["words"] == scores["lead-equal"]["words"] != scores["lead-3"]["words"]
    assert report["gains"]["lead-3"]["rouge1"]["mean"] > 40


def test_the_signature_changes_with_the_settings_and_the_data():
    def signature(text, **changes):
        articles, settings = [Article("a", text, ("A ferry stopped.",))], Settings(rewrite=False, **changes)
        return make_report(run_system(articles, settings), articles, settings, seed=0)["signature"]

    others = [signature(ORCHARD), signature(FERRY, max_words=20), signature(FERRY, selector="lead")]
    assert signature(FERRY) == signature(FERRY)
    assert len({signature(FERRY), *others}) == 4


def test_the_command_prints_a_table_and_keeps_the_outputs(tmp_path):
    (tmp_path / "rows.jsonl").write_text(json.dumps({"sources": PAIR, "target": " ".join(PAIR)}))
    finished = run_program(
        "spacy-fusion-train",
        "evaluate",
        tmp_path / "rows.jsonl",
        "--fuser",
        "concat",
        "--predictions",
        tmp_path / "out",
    )
    assert finished.stdout.splitlines()[1].split()[:4] == ["rouge1", "100.00", "(100.00,", "100.00)"]
    assert "|fuser:concat|" in finished.stdout
    assert json.loads((tmp_path / "out").read_text())["summary_text"] == " ".join(PAIR)


def test_workers_change_nothing():
    articles = [Article(str(number), text, ("A ferry stopped.",)) for number, text in enumerate([FERRY, ORCHARD] * 5)]
    settings = Settings(rewrite=False, batch_size=1)
    assert run_system(articles, settings, workers=2) == run_system(articles, settings)


def test_complete_is_measured_beside_the_sources_joined_with_and():
    fuser = ScriptedFuser(lambda sources: ["The ferry stopped after inspectors found a crack."])
    row = Row("a", PAIR, "The ferry stopped on Monday when inspectors found a crack.")
    measured = run_system([row], Settings(fuser=fuser, style="complete", check=False)).measured
    assert (measured["system"][0]["words_kept"], measured["and"][0]["words_kept"]) == ((500, 6), (600, 6))
    assert measured["system"][0]["length_of_target"] == (800, 10)


def test_only_the_rewrites_of_the_first_examples_are_judged():
    rewrites = iter(["The ferry stopped.", PAIR[0], "Inspectors found a crack.", "The ferry stopped."])
    settings = Settings(fuser=ScriptedFuser(lambda sources: [next(rewrites)]), check=False)
    run = run_system([Row("a", PAIR, FUSED)] * 4, settings)
    add_entailed(run, lambda rows, texts: [float("ferry" in text) for text in texts], 3)
    assert [one["entailed"] for one in run.measured["system"]] == [(100, 1), (0, 0), (0, 1), (0, 0)]


def test_the_checks_are_scored_on_claims_with_their_capitals_back():
    assert recased("the ferry stopped on monday.", PAIR) == PAIR[0]
    claims = ["the ferry stopped on monday.", "inspectors stopped on monday."]
    assert ProductChecks("cpu").support([PAIR] * 2, claims, batch_size=1) == [1, 0]


def test_sifting_keeps_only_fusions_that_pass_the_checks(tmp_path):
    good = "The ferry stopped on Monday after inspectors found a crack."
    rows = [Row("a", PAIR, target) for target in (good, "The ferry stopped.", "The ferry found a crack on Monday.")]
    assert sift(rows, tmp_path / "kept.jsonl", max_novel_words=0, workers=1) == 1
    assert (tmp_path / "kept.jsonl").read_text() == f"{rows[0].to_json()}\n"


def test_a_split_sentence_is_the_target_of_its_halves():
    whole = "Ines Calloway, a retired nurse, opened the clinic."
    caused = "The mill closed because the river rose."  # neither half would tell why
    rows = [Row("a", (source,), "Nothing.") for source in (whole, caused, "It rained.")]
    halves = ("Ines Calloway opened the clinic.", "Ines Calloway is a retired nurse.")
    assert list(split_rows(rows, workers=1)) == [Row("a", halves, whole)]


def test_an_ablation_reaches_the_product_and_starts_with_no_checks():
    clash = ("The crash killed 12 people.", "The crash killed 15 people.")
    rows = [Row("a", PAIR, FUSED), Row("b", clash, clash[0])]
    scores = ablate(load_fuser("default", "cpu"), rows, Settings(), None, judged=0, seed=0)
    product = make_report(run_system(rows, Settings()), rows, Settings(), seed=0)["scores"]["system"]
    assert scores["+ entailment model"] == product
    assert (scores["+ grafts"]["fallback"]["mean"], product["fallback"]["mean"]) == (0, 50)


def documents_table(tmp_path, rows, *options):
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    finished = train_cli("evaluate-documents", tmp_path / "rows.jsonl", "--no-rewrite", *options)
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in finished.stdout.splitlines()[2:-2])
    return {label: [float(figure.split()[0]) for figure in figures] for label, *figures in cells}, finished.stdout


def test_a_merge_is_scored_beside_baselines_that_fill_the_budget(tmp_path):
    openings = [text[: text.index(".") + 1] for text in (FERRY, ORCHARD)]
    row = {"documents": [FERRY, ORCHARD], "summary": " ".join(openings)}
    budget = len(row["summary"].split())
    table, _ = documents_table(tmp_path, [row], "--words", budget)
    assert table["lead"] == [100, 100, 100, budget]
    assert (table["LexRank"][-1], table["system"][-1] <= budget) == (budget, True)


def test_gum_is_scored_on_people_s_summaries_of_written_documents_held_out(tmp_path):
    row = {"id": "a", "genre": "news", "split": "test", "document": PAIR[0], "summaries": ["Pears.", PAIR[0]]}
    row["summary_authors"] = ["a model", "human1"]
    table, printed = documents_table(tmp_path, [row, row | {"genre": "vlog"}, row | {"split": "train"}])
    assert (table["system"][0], "1 examples" in printed) == (100, True)


def test_growth_is_measured_on_a_document_of_different_articles(monkeypatch):
    measured = []
    monkeypatch.setattr(scaling, "in_own_process", lambda _, text, *options: measured.append(text) or (1, 2, 3))
    assert len(list(scaling.scaling([FERRY, ORCHARD, ARTICLE], [60], "frost"))) == 4
    assert set(measured) == {f"# Part 1\n\n{FERRY}\n\n# Part 2\n\n{ORCHARD}"}
    with pytest.raises(InputError, match="fewer than 60 words"):
        list(scaling.scaling([FERRY], [60], "frost"))
