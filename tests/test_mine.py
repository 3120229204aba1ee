import csv
import gzip
import json

import datasets
import pytest

from spacy_fusion import InputError
from spacy_fusion_train.data.align import Lemmas, align
from spacy_fusion_train.data.corpus import Layout, read_corpus, without_overlap
from spacy_fusion_train.data.detokenise import detokenise
from spacy_fusion_train.data.mine import mine, mine_rows
from spacy_fusion_train.data.records import Article, Row
from spacy_fusion_train.data.tone import with_tones
from support import FERRY, assert_one_line_error, run_program

SENTENCES = Article("a", FERRY, ()).sentence_texts()
HIGHLIGHTS = ["NEW: Repairs to the Orlen Bay ferry will cost $2.4 million", "A bus will run hourly", "Pears froze"]
ROWS = [
    Row("a", (SENTENCES[0], SENTENCES[2]), "Repairs to the Orlen Bay ferry will cost $2.4 million."),
    Row("a", (SENTENCES[3],), "A bus will run hourly."),
]


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("Repairs to the Orlen Bay ferry will cost $2.4 million.", [2, 0]),
        ("The council expects service to resume in March.", [4]),
        ("Ferries carrying crowds.", [1]),  # only by lemma
        ("The council is in the wrong.", []),  # one content word is not enough
        ("Replacement bus", []),  # too short
    ],
)
def test_alignment_gives_the_primary_source_first(summary, expected):
    assert align(summary, [Lemmas.of(sentence) for sentence in SENTENCES]) == expected


def test_every_input_form_gives_the_same_rows(tmp_path):
    fields = {"id": "a", "article": FERRY, "highlights": HIGHLIGHTS}
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(json.dumps(fields).encode()))
    (tmp_path / "stories").mkdir()
    (tmp_path / "stories" / "a.story").write_text("\n\n@highlight\n\n".join([FERRY, *HIGHLIGHTS]), newline="\r\n")
    datasets.Dataset.from_list([fields | {"highlights": " .\n".join(HIGHLIGHTS)}]).to_parquet(
        tmp_path / "set" / "train.parquet"
    )
    for name in (tmp_path / "a.jsonl.gz", tmp_path / "stories", f"hf:{tmp_path / 'set'}"):
        (article,) = read_corpus([name])
        assert mine_rows(article) == ROWS


def test_parallel_mining_keeps_order_and_articles_together(tmp_path):
    articles = [Article(f"article {number}", FERRY, tuple(HIGHLIGHTS)) for number in range(320)]
    for workers in (1, 2):
        counts = mine(articles, tmp_path / f"train{workers}", held_out=tmp_path / f"dev{workers}", workers=workers)
        assert counts == {1: 320, 2: 320}
    assert (tmp_path / "train1").read_text() == (tmp_path / "train2").read_text()
    train, dev = ({row.article for row in read_corpus([tmp_path / name])} for name in ("train2", "dev2"))
    assert train.isdisjoint(dev)
    assert 15 < len(dev) < 50


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("`` We ca n't go , '' Orr 's son said .", "\"We can't go,\" Orr's son said."),
        ("It cost $ 2.4 million -LRB- 12 % -RRB- or # 9 .", "It cost $2.4 million (12%) or £9."),
        ("The growers ' ` last hope ' can not wait", "The growers' 'last hope' cannot wait"),
    ],
)
def test_detokenise(tokens, text):
    assert detokenise(tokens.split()) == text


def test_the_papers_files_come_out_cased_and_detokenised(tmp_path):
    first = "-LRB- WIRE -RRB- Repairs at Port Avery did n't help McRae ."
    lines = [
        "article_sents\tsummary_sent\tarticle_id\tinstance_id\tsent_2_start_token_idx\tcoref_chains",
        f"{first} The port wants more repairs .\tthe port avery repairs did n't help mcrae or tarn .\t7\t0\t12\t{{}}",
        "Rain hit Tarn . It stopped .\train hit tarn .\t8\t1\t4\t{}",
    ]
    (tmp_path / "rows.tsv").write_text("\r\n".join(lines) + "\r\n", encoding="utf-8-sig")
    assert next(read_corpus([tmp_path / "rows.tsv"])) == Row(
        "7",
        ("Repairs at Port Avery didn't help McRae.", "The port wants more repairs."),
        "The Port Avery repairs didn't help McRae or Tarn.",
        (),
    )


def write_tsv(tmp_path, *lines):
    header = "article_sents\tsummary_sent\tarticle_id\tsent_2_start_token_idx\tcoref_chains"
    (tmp_path / "rows.tsv").write_text("\n".join([header, *lines]))
    return tmp_path / "rows.tsv"


def tsv_line(*spans):
    chains = json.dumps({"coref_chain_0": [{"start": start, "end": end} for start, end in spans]})
    return f"-LRB- CNN -RRB- Ann 's boat did n't sink . `` It floats . ''\tit floats .\t0\t10\t{chains}"


def test_a_tsv_with_every_cell_in_quotes_reads_the_same(tmp_path):
    path = write_tsv(tmp_path, tsv_line((3, 6), (11, 12)))
    plain = list(read_corpus([path]))
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    with path.open("w", newline="") as stream:
        csv.writer(stream, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(rows)
    assert list(read_corpus([path])) == plain


def test_tsv_chains_follow_their_words_through_detokenising_and_mining(tmp_path):
    (row,) = read_corpus([write_tsv(tmp_path, tsv_line((11, 12), (1, 2), (3, 6)))])
    assert [row.sources[one.source][one.start : one.end] for one in row.chains[0].mentions] == ["Ann's boat", "It"]
    (tmp_path / "mined.jsonl").write_text(row.to_json())
    assert list(read_corpus([tmp_path / "mined.jsonl"])) == [row]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (tsv_line((3, 16)), "points outside the text"),
        (tsv_line((4, 4)), "points outside the text"),
        (tsv_line((3, 6))[:-3], "coref_chains must look like"),
        (tsv_line((3, 6)).replace("boat", "bo\tat"), "more cells"),
        (tsv_line((3, 6)).rpartition("\t")[0], "fewer cells"),
        (tsv_line((3, 6)).replace("\t10\t", "\tn/a\t"), "must be a whole number, not 'n/a'"),
    ],
)
def test_a_malformed_tsv_row_is_named_by_its_line(line, message, tmp_path):
    with pytest.raises(InputError, match=f"line 3.*{message}"):
        list(read_corpus([write_tsv(tmp_path, tsv_line((3, 6)), line)]))


def test_exclusion_ignores_case_and_tokenisation(tmp_path):
    (tmp_path / "test.jsonl").write_text(json.dumps({"sources": ["x"], "target": "a bus will run hourly ."}))
    assert list(without_overlap(ROWS, [tmp_path / "test.jsonl"])) == ROWS[:1]


@pytest.mark.parametrize(
    ("target", "tone"),
    [
        ("The ferry stopped running on Monday.", "prose"),
        ("A crack was found in hull.", "headline"),
        ("Stopped running on Monday.", "headline"),
        ("It stopped running on Monday.", "headline"),
    ],
)
def test_clipped_targets_are_tagged(target, tone):
    source = "The ferry stopped running on Monday after a crack was found in the hull."
    assert next(with_tones([Row("a", (source,), target)]))[1] == tone


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"body": "x", "summary": "y"}', "line 1 has no field .* --text-field"),
        ('{"sources": "x", "target": "y"}', "line 1 must look like"),
        ('{"format_version": 9, "sources": ["x"], "target": "y"}', "upgrade"),
        ('{"format_version": "1", "sources": ["x"], "target": "y"}', "whole number"),
    ],
)
def test_a_bad_row_is_named(tmp_path, line, message):
    (tmp_path / "rows.jsonl").write_text(line)
    with pytest.raises(InputError, match=message):
        list(read_corpus([tmp_path / "rows.jsonl"], Layout()))


def test_the_command_writes_rows_and_protects_its_input(tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text(json.dumps({"id": "a", "body": FERRY, "gist": HIGHLIGHTS}))
    command = ("spacy-fusion-train", "mine", source, "--text-field", "body", "--summary-field", "gist", "--output")
    finished = run_program(*command, tmp_path / "rows.jsonl")
    assert (finished.returncode, finished.stdout) == (0, "")
    assert "Mining" in finished.stderr
    assert list(read_corpus([tmp_path / "rows.jsonl"])) == ROWS
    assert_one_line_error(run_program(*command, source), "overwritten")


def test_mining_can_store_the_chains_that_it_finds(tmp_path):
    pair = Row("a", ("Lena Marsh docked the ferry.", "Marsh thanked the crew."), "Lena Marsh thanked the crew.")
    labelled = Row("b", pair.sources, pair.target, chains=())
    mine([pair, labelled], tmp_path / "rows.jsonl", find_chains=True, workers=1)
    found, kept = read_corpus([tmp_path / "rows.jsonl"])
    assert [found.sources[one.source][one.start : one.end] for one in found.chains[0].mentions] == [
        "Lena Marsh",
        "Marsh",
    ]
    assert kept == labelled


def test_allennlps_tokens_are_tidied_with_their_sources(tmp_path):
    openie = [{"words": ["Zoe\u0308", "left", "Ro\u200bme"], "verbs": [{"tags": ["B-ARG0", "B-V", "B-ARG1"]}]}]
    fields = {"sources": ["Zoe\u0308 left Ro\u200bme"], "target": "She left.", "allennlp": {"openie": openie}}
    (tmp_path / "in.jsonl").write_text(json.dumps(fields))
    mine(read_corpus([tmp_path / "in.jsonl"]), tmp_path / "out.jsonl", workers=1)
    (row,) = read_corpus([tmp_path / "out.jsonl"])
    assert row.allennlp["openie"][0]["words"] == row.sources[0].split() == ["Zoë", "left", "Rome"]
    with pytest.raises(InputError, match="line 1 has allennlp"):
        list(read_corpus([tmp_path / "in.jsonl"], Layout(tokenised=True)))


def test_the_marks_of_multi_news_are_not_text(tmp_path):
    fields = {"document": "It sank. NEWLINE_CHAR NEWLINE_CHAR It was old. ||||| All swam.", "summary": "– It sank."}
    (tmp_path / "in.jsonl").write_text(json.dumps(fields))
    (cluster,) = read_corpus([tmp_path / "in.jsonl"])
    assert (cluster.sentence_texts(), cluster.summary) == (["It sank.", "It was old.", "All swam."], ("It sank.",))
