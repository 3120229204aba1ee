import json
import shutil

import pytest

from command import train_cli
from spacy_fusion.models.parser import find_parser
from spacy_fusion_train.benchmark import contenders
from spacy_fusion_train.benchmark.measure import in_own_process, peak_gigabytes
from spacy_fusion_train.benchmark.render import render_race
from support import ARTICLE, FERRY, ORCHARD, assert_one_line_error


@pytest.fixture
def articles(tmp_path):
    rows = [{"text": text, "summary": FERRY.split(" A replacement")[0]} for text in (ARTICLE, FERRY)]
    (tmp_path / "articles.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "articles.jsonl"


def test_the_benchmark_scores_times_and_draws_each_system(summarizer, articles, tiny_base, tmp_path):
    systems = [part for name in ("ours", "transformers", "lead") for part in ("--system", name)]
    options = ("--against", tiny_base, "--length", 5, "--count", 1, "--plot", tmp_path / "plot.svg", "--format", "json")
    finished = train_cli("benchmark", articles, *systems, *options)
    report = json.loads(finished.stdout)
    ours, rival, lead = report["systems"].values()
    assert (report["articles"], report["words"]) == (1, len(FERRY.split()))
    assert lead["scores"]["rouge1"]["mean"] == 100 > rival["scores"]["rouge1"]["mean"]
    assert lead["gigabytes_batched"] < rival["gigabytes_batched"]
    assert report["ratios"][0]["speed_batched"] == rival["seconds_batched"] / ours["seconds_batched"]
    assert 0 < ours["stages"]["the fuser"] < sum(ours["stages"].values()) <= ours["seconds_batched"]
    assert "times the speed" in render_race(report)
    assert "lead-3" in (tmp_path / "plot.svg").read_text()


def test_a_process_does_not_inherit_its_parents_peak(summarizer):
    assert in_own_process(peak_gigabytes) < peak_gigabytes() / 2


def test_the_extractive_rivals_give_three_of_the_texts_sentences():
    for summarize in (contenders.lexrank(), contenders.textrank(find_parser())):
        (sentences,) = summarize([ORCHARD])
        assert len(set(sentences)) == 3
        assert all(sentence in ORCHARD for sentence in sentences)


def test_ctranslate2_gives_a_text_for_each_article(tiny_base, tmp_path, monkeypatch):
    monkeypatch.setenv("SPACY_FUSION_CACHE", str(tmp_path))
    rival = shutil.copytree(tiny_base, tmp_path / "rival")
    # The converter expects these, which the Hub's BARTs have.
    for name, more in (("config", {"normalize_before": False}), ("tokenizer_config", {"unk_token": "<pad>"})):
        path = rival / f"{name}.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | more))
    summarize = contenders.InCTranslate2(rival, contenders.convert_for_ctranslate2(rival), 1)
    alone = [*summarize([ARTICLE]), *summarize([FERRY])]
    summarize.prepare_for_batches()
    assert summarize([ARTICLE, FERRY]) == alone


def test_a_plot_of_an_unknown_kind_is_refused_before_the_run(articles):
    assert_one_line_error(train_cli("benchmark", articles, "--plot", "plot.docx"), ".png")


def test_a_stream_goes_round_the_articles_and_reports_its_peak(summarizer, articles):
    finished = train_cli("benchmark", articles, "--stream", 3, "--sentences", 1)
    assert [line.split()[1] for line in finished.stdout.splitlines()[2:]] == ["1", "2", "3"]
