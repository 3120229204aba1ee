"""The measurements of Yuan et al., and mining clusters."""

import gzip
import json

import pytest

from command import train_cli
from spacy_fusion.settings import Settings
from spacy_fusion_train.data.corpus import read_corpus
from spacy_fusion_train.data.mine import mine_rows
from spacy_fusion_train.data.records import Article, Row
from spacy_fusion_train.evaluate import yuan
from spacy_fusion_train.evaluate.comparison import Comparison
from spacy_fusion_train.evaluate.oracle_summaries import table6

ROWS = [
    Row("a", ("The old ferry stopped on Monday.", "Divers found a long crack."), "The ferry stopped (Monday)."),
    Row("b", ("Late frost hit pears.", "Growers lit fires.", "It snowed."), "Frost hit pears, so growers lit fires."),
]
REPORTS = [
    "The Marigold ferry stopped sailing on Monday. Tickets will be refunded.",
    "Divers found a long crack in the hull. The weather was calm.",
    "Repairs could cost two million dollars. Islanders are angry.",
]
SUMMARY = "The Marigold ferry stopped after divers found a crack, and repairs could cost millions. Islanders are angry."


def means(report, label):
    return {metric: figure["mean"] for metric, figure in report["scores"][label].items()}


def write_rows(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return path


def test_two_sources_of_three_make_a_fusion_and_the_judge_gives_the_faithful_share():
    outputs = ["The old ferry stopped.", ROWS[1].target]
    measured = yuan.measure(outputs, ROWS, lambda rows, texts: [0.49, 0.51])
    assert measured["fused_words"] == measured["faithful"] == [(0, 1), (100, 1)]
    assert measured["rougeL"][1] == (100, 1)


def test_released_outputs_join_on_their_references_and_ours_are_scored_on_the_same_rows(tmp_path):
    released = [
        {"system": "the ferry stopped -lrb- monday -rrb- .", "reference": "the ferry stopped -lrb- monday -rrb- ."}
    ]
    released.append({"system": "no .", "reference": "of another row ."})
    comparison = Comparison({yuan.FULL: "concat"}, Settings(), seed=0)
    report = yuan.beside_released(comparison, ROWS[::-1], write_rows(tmp_path / "out.jsonl.gz", released), None)
    assert report["examples"] == 1
    assert means(report, yuan.RELEASED)["rouge2"] == 100
    assert means(report, yuan.FULL)["rouge1"] == pytest.approx(100 * 2 * 4 / (11 + 4))


def test_table_6_uses_the_primary_sentence_or_both_or_their_fusion_within_100_words():
    primary, secondary = "Divers found a long crack in the hull.", "The Marigold ferry stopped."
    article = Article(
        "a", f"{secondary} It rained. {primary}", ("Divers found a long crack and the Marigold ferry stopped.",)
    )
    comparison = Comparison({"fusion": "concat"}, Settings(), seed=0)
    report = table6(comparison, [article])
    assert [means(report, label)["words"] for label in ("oracle", "oracle_all", "fusion")] == [8, 12, 12]

    lines = tuple(f"Crew{number} sailed boat{number} " + "far and " * 20 + "back." for number in range(4))
    assert means(table6(comparison, [Article("b", " ".join(lines), lines)]), "oracle")["words"] == 100


def test_one_command_prints_tables_2_and_3_on_rows_of_two_to_four_sources(tmp_path):
    rows = [{"sources": row.sources, "target": row.target} for row in ROWS] + [{"sources": ["One."], "target": "One."}]
    for name in ("spark", "pyramid"):
        write_rows(tmp_path / yuan.TEST_SETS[name], rows)
    header = "article_sents\tsummary_sent\tarticle_id\tsent_2_start_token_idx\tcoref_chains"
    (tmp_path / yuan.TEST_SETS["cnndm"]).write_bytes(
        gzip.compress(f"{header}\nIt sank . We swam .\twe swam .\t0\t3\t{{}}".encode())
    )
    write_rows(tmp_path / yuan.RELEASED_OUTPUTS, [{"system": "we swam .", "reference": "we swam ."}])
    arguments = ["table2", "--data", tmp_path, "--runs", tmp_path, "--fuser", "concat", "--format", "json"]
    finished = train_cli(*arguments)
    reports = json.loads(finished.stdout)
    assert {name: one["examples"] for name, one in reports.items()} == {
        "cnndm": 1,
        "spark": 2,
        "pyramid": 2,
        "released": 1,
    }
    assert reports["cnndm"]["published"]["event-graph"]["rouge1"] == 39.3
    assert "faithful is left out" in finished.stderr


@pytest.mark.parametrize("cluster", [{"documents": REPORTS}, {"document": " ||||| ".join(REPORTS)}])
def test_a_cluster_gives_rows_of_two_or_three_sources_from_any_of_its_documents(cluster, tmp_path):
    (article,) = read_corpus([write_rows(tmp_path / "clusters.jsonl.gz", [cluster | {"summary": SUMMARY}])])
    (row,) = mine_rows(article)
    assert row.sources == tuple(report.partition(". ")[0] + "." for report in REPORTS)
    assert [len(one.sources) for one in mine_rows(article, max_sources=2, min_sources=1)] == [2, 1]
