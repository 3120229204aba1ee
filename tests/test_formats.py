import csv
import gzip
import io
import json
import random
import sys
import textwrap
import zipfile
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from command import cli
from documents import MARKDOWN, REPORT, html_body, pdf, pdf_page, report_pdf, saved, word_document
from spacy_fusion import InputError, Summarizer, read_documents
from support import FERRY, ORCHARD, assert_cites, assert_one_line_error

MENU = "<ul><li><a href='/'>Home</a></li><li><a href='/n'>News</a></li><li><a href='/s'>Sport</a></li></ul>"
COMMENT = "<div><p>I have taken this boat for twenty years, and nobody ever listened to a word that we said.</p></div>"
PAGES = {
    "fragment": "{}",
    "bare": "<html><body>{}</body></html>",
    "article": f"""<!DOCTYPE html><html><head><title>Ferry | Herald</title><style>p {{{{}}}}</style></head><body>
        <header><nav>{MENU}</nav></header><div class="cookie-banner"><p>We use cookies to improve your visit, and
        by going on you agree to them.</p></div><main><article>{{}}<div class="share"><p>Share this story.</p></div>
        </article><aside><p>Our readers also enjoyed the story of the lighthouse keeper.</p></aside>
        <section id="comments"><h2>Comments</h2>{COMMENT * 20}</section></main>
        <footer><p>All rights are reserved by the Herald.</p></footer><script>var a = "<p>No.</p>";</script>""",
    "divs": f"""<html><body><div id="top">{MENU}</div><div class="with-sidebar"><div>{{}}</div><div class="sidebar">
        <p>Subscribe today and get your first three months of the Herald free.</p></div></div>
        <div><a href="/p">Privacy</a> | <a href="/t">Terms</a></div></body></html>""",
    "layout-table": f"<html><body><table><tr><td>{MENU}</td><td>{{}}</td></tr><tr><td></td></tr></table>",
}
FILES = {
    "a.md": MARKDOWN.encode,
    "a.html": lambda: PAGES["article"].format(html_body()).encode(),
    "a.docx": lambda: saved(word_document()),
    "a.pdf": report_pdf,
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def extractor():
    return Summarizer(rewrite=False, max_sentences=2)


def written(name, data):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return Path(name)


def read(name, data, **options):
    return list(read_documents(written(name, data), **options))


def text_of(name, data):
    (document,) = read(name, data)
    assert "error" not in document, document["error"]
    return document["text"]


def error_of(name, data, **options):
    (document,) = read(name, data, **options)
    assert name in document["error"]
    return document["error"]


def pairs(documents):
    return [(document["id"], document.get("text")) for document in documents]


def zipped(name):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(name, "<a/>")
    return stream.getvalue()


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_text_and_summary_of_the_clean_file(name, extractor):
    summary = extractor(written(name, FILES[name]()), include_text=True)
    assert summary.to_dict()["documents"] == {name: MARKDOWN}
    assert summary.text == extractor(MARKDOWN).text != ""
    assert_cites(summary.to_dict(), {name: MARKDOWN})


@pytest.mark.parametrize("name", ["a.html", "a.docx", "a.pdf"])
def test_a_format_is_known_by_its_content(name):
    data = FILES[name]()
    assert text_of("wrong.txt", data) == text_of("wrong.csv", data) == text_of("b.gz", gzip.compress(data)) == MARKDOWN
    piped = cli("summarize", "--no-rewrite", "--format", "json", "--include-text", stdin=data)
    assert json.loads(piped.stdout)["documents"] == {"0": MARKDOWN}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_text_format_in_every_encoding(encoding):
    text = "Zoë paid “£5”.\r\nÉlise did not."
    assert text_of("a.txt", text.encode(encoding)) == text
    assert text_of("a.html", f"<p>{text}</p>".encode(encoding)) == " ".join(text.split()) + "\n"
    assert text_of("a.jsonl", json.dumps({"text": text}, ensure_ascii=False).encode(encoding)) == text
    assert text_of("a.json", json.dumps([{"text": text}], ensure_ascii=False, indent=1).encode(encoding)) == text
    assert text_of("a.csv", f'id,text\r\n1,"{text}"\r\n'.encode(encoding)) == text


@pytest.mark.parametrize("name", ["a.md", "readme"])
def test_markdown_is_passed_on_unchanged(name):
    text = '<p align="center">A logo</p>\r\n\r\n# Title\r\n\r\nSome *words*,\u00a0and `code`.\r\n'
    assert text_of(name, text) == text


@pytest.mark.parametrize("page", PAGES)
def test_a_page_gives_its_article_and_nothing_else(page):
    assert text_of("a.html", PAGES[page].format(html_body())) == MARKDOWN
    assert (
        text_of("a.html", PAGES[page].format("<h1>Pool</h1><p>It opens in May.</p>")) == "# Pool\n\nIt opens in May.\n"
    )


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>A <b>bold</b>ly <a href='/'>linked</a> word &amp; 10<sup>6</sup>.</p>", "A boldly linked word & 10⁶."),
        (
            "<div>One line.<br><br>Another.<p>A third.</p>The last.</div>",
            "One line.\n\nAnother.\n\nA third.\n\nThe last.",
        ),
        ("<p>Run it.</p><pre><code>if a:\n    b()</code></pre>", "Run it.\n\n```\nif a:\n    b()\n```"),
        ("<p>Seen.</p>&#12;<p hidden>Unseen.</p>&#xFFFF;<p style='display: none'>Unseen.</p><!-- Unseen. -->", "Seen."),
        ("<ol><li><p>Lift it.</p><ul><li>Slowly.</li></ul></li></ol>", "- Lift it.\n- Slowly."),
        (f"<p>{FERRY}</p><p>{FERRY}</p></body></html><p>{FERRY}</p>", "\n\n".join([FERRY] * 3)),
        (f"<section><p>{FERRY}</p></section><section id='related-work'><p>None.</p></section>", f"{FERRY}\n\nNone."),
    ],
    ids=["inline", "loose-text", "code", "hidden", "nested-list", "after-the-end", "sections"],
)
def test_markup_loses_and_repeats_nothing(markup, text):
    assert text_of("a.html", markup) == text + "\n"


def test_a_declared_charset_holds_unless_the_page_is_utf8():
    page = "<html><head><meta charset='iso-8859-2'></head><body><p>Łódź is dry.</p></body></html>"
    assert text_of("a.html", page.encode("iso-8859-2")) == text_of("a.html", page.encode()) == "Łódź is dry.\n"


def test_word_gives_what_a_reader_sees():
    document = docx.Document()
    document.add_paragraph().add_run("Findings").bold = True
    content = (
        '<w:r><w:t xml:space="preserve">It cost </w:t></w:r><w:del><w:r><w:delText>nine</w:delText></w:r></w:del>'
        "<w:ins><w:r><w:t>ten</w:t></w:r></w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>"
        "<w:hyperlink><w:r><w:tab/><w:t>pounds.</w:t></w:r></w:hyperlink>"
    )
    control = f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p>{content}</w:p></w:sdtContent></w:sdt>"
    document.element.body.insert(1, parse_xml(control))
    document.add_table(1, 1).cell(0, 0).text = "A framed note."
    assert text_of("a.docx", saved(document)) == "## Findings\n\nIt cost ten pounds.\n\nA framed note.\n"


@pytest.mark.parametrize("lines_a_page", [3, 4, 5, 7, 100])
def test_pages_may_end_anywhere(lines_a_page):
    assert text_of("a.pdf", report_pdf(lines_a_page)) == MARKDOWN


def test_a_pdf_is_mended_of_its_typesetting():
    first = pdf_page(
        "The ofﬁce sent its well-known surveyor, and the inspec-",
        "tors found that the old ferry was no longer safe for long-",
        "term use, a ﬁnding which the harbour board and the well-",
        "known surveyor both accepted when they met with Mayor",
    )
    first += [(72, 100, 8, "F1", "1. The minutes are kept at the town hall.")]
    second = [*pdf_page("Orwick on Monday."), (72, 660, 11, "F3", "lift(hull)"), (72, 646, 11, "F3", "weld(hull)")]
    assert text_of("a.pdf", pdf([first, second])).split("\n\n") == [
        "The office sent its well-known surveyor, and the inspectors found that the old ferry was no longer safe for "
        "long-term use, a finding which the harbour board and the well-known surveyor both accepted when they met "
        "with Mayor Orwick on Monday.",
        "- The minutes are kept at the town hall.",
        "```\nlift(hull)\nweld(hull)\n```\n",
    ]


@pytest.mark.parametrize(
    "matrix", ["1 0 0 1 0 0", "0 1 -1 0 792 0", "0.5 0 0 0.5 0 0"], ids=["plain", "turned", "scaled"]
)
def test_two_columns_are_read_one_after_the_other(matrix):
    lines = textwrap.wrap(FERRY, 36)
    page = [(72 + 250 * (at // 4), 700 - 14 * (at % 4), 11, "F1", line) for at, line in enumerate(lines)]
    assert text_of("a.pdf", pdf([page], matrix=matrix)) == FERRY + "\n"


def test_a_long_pdf_keeps_every_page_even_where_they_start_alike():
    pages = [pdf_page("Routine checks found nothing.", f"Pump {number} was oiled.") for number in range(80)]
    text = text_of("a.pdf", pdf(pages))
    assert (text.count("Routine checks found nothing."), text.count("was oiled.")) == (80, 80)


def test_scanned_pages_among_others_are_reported(caplog):
    assert text_of("a.pdf", pdf([pdf_page("The pool reopens in May."), None])) == "The pool reopens in May.\n"
    assert "only pictures (2)" in caplog.text


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>"
NOISE = random.Random(0).randbytes(3000)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("scan.pdf", pdf([None]), "OCR"),
        ("locked.pdf", pdf([pdf_page("Secret.")], LOCK), "password"),
        ("cut.pdf", report_pdf()[:200], "damaged"),
        ("empty.pdf", b"", "not a PDF"),
        ("cut.docx", zipped("word/document.xml")[:40], "not a Word file"),
        ("hollow.docx", zipped("word/document.xml"), "not a Word file"),
        ("app.html", b"<html><body><script>draw()</script></body></html>", "no article"),
        ("cut.txt.gz", gzip.compress(ORCHARD.encode())[:-30], "Cannot read"),
        ("photo.txt", b"\xff\xd8\xff\xe0JFIF", "an image"),
        ("book.xlsx", zipped("xl/workbook.xml"), "spreadsheet"),
        ("book.csv", zipped("xl/workbook.xml"), "spreadsheet"),
        ("old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Office"),
        ("letter.doc", rb"{\rtf1\ansi Dear Sir.}", "RTF"),
        ("noise.txt", NOISE, "not a text file"),
        ("noise.jsonl", NOISE, "not a text file"),
        ("no-nul.txt", NOISE.replace(b"\0", b""), "not a text file"),
        ("high.txt", bytes(0xC0 | byte for byte in NOISE), "not a text file"),
        ("samples.txt", b"".join(bytes([byte, 0]) for byte in NOISE), "not a text file"),
        ("late-nul.txt", FERRY.encode() * 100 + b"\0", "not a text file"),
        ("broken.json", b'[\n{"text": "a"},\n{"text": ', "line 3"),
        ("body.csv", b"id;body\n1;Hello.\n", "['id', 'body']"),
        ("twice.csv", b"text,text\na,b\n", "2 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_what_cannot_be_read_is_refused_by_name(name, data, expected):
    assert_one_line_error(cli("summarize", written(name, data)), name, expected)


@pytest.mark.parametrize(("name", "library", "module"), [("a.pdf", "pypdfium2", "pdf"), ("a.docx", "docx", "docx")])
def test_a_missing_extra_is_named(name, library, module, monkeypatch):
    path = written(name, FILES[name]())
    for loaded in (module, "pdf_lines"):
        monkeypatch.delitem(sys.modules, f"spacy_fusion.read.formats.{loaded}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    assert_one_line_error(cli("summarize", path), name, "pip install '.[documents]'")


@pytest.mark.parametrize("name", FILES)
def test_the_limit_counts_the_extracted_text(name):
    assert read(name, FILES[name](), max_characters=len(MARKDOWN))[0]["text"] == MARKDOWN
    assert "--max-characters" in error_of(name, FILES[name](), max_characters=len(MARKDOWN) - 1)


def test_an_endless_input_is_refused_early():
    class Endless(io.RawIOBase):
        given = 0

        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = b"a" * len(buffer)
            self.given += len(buffer)
            return len(buffer)

    assert_one_line_error(
        cli("summarize", stdin=io.BufferedReader(endless := Endless())), "5,000,000", "max_characters"
    )
    assert endless.given < 25_000_000
    # Damage at the end shows that the rest was never unpacked.
    assert "max_characters" in error_of("a.txt.gz", gzip.compress(b"word " * 10**6)[:-9], max_characters=100)


ROWS = [("a", 'She said "no", twice;\nthen she left.'), ("007", "Zoë\tstayed | sat.")]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", ["", "\ufeff", "sep={}\r\n", "Export of May\r\n\r\n"])
def test_csv_as_spreadsheets_save_it(delimiter, above):
    writer = csv.writer(stream := io.StringIO(), delimiter=delimiter)
    writer.writerows([[" ID", "Body Text ", "note"], [*ROWS[0], ""], ["", "", ""], [], [*ROWS[1], "x"]])
    documents = read("a.csv", above.format(delimiter) + stream.getvalue(), text_field="body_text")
    assert pairs(documents) == ROWS
    assert documents[1]["note"] == "x"


def test_a_bad_csv_row_spoils_no_other():
    lines = ["id,text", 'a,"Never closed.', "b,Fine.", "c,One, two.", "d", 'e,"Fine, too."', ",No id."]
    documents = read("a.csv", "\n".join(lines))
    expected = [("0", None), ("b", "Fine."), ("c", None), ("d", None), ("e", "Fine, too."), ("5", "No id.")]
    assert pairs(documents) == expected
    assert "line 2 has a stray quotation mark" in documents[0]["error"]
    assert "line 4 does not fit the 2 columns" in documents[2]["error"]


def test_tables_that_quote_nothing():
    text = '"We waited," she said, twice.'
    assert pairs(read("a.tsv", f"id\ttext\na\t{text}\n")) == [("a", text)]
    assert pairs(read("a.csv", f"text\n{text}\nOne, two.\n")) == [("0", text), ("1", "One, two.")]


def test_cells_keep_their_columns_and_their_spaces():
    assert pairs(read("a.tsv", "id\tnote\ttext\na\t\t  Hello. \n")) == [("a", "  Hello. ")]
    assert pairs(read("a.csv", 'id, text\na, "One, two." \n')) == [("a", "One, two.")]


def test_a_huge_csv_field_is_read_and_the_limit_of_the_process_is_left_alone():
    usual = csv.field_size_limit()
    assert text_of("a.csv", f'id,text\n1,"{FERRY * 1000}"\n') == FERRY * 1000
    assert csv.field_size_limit() == usual


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", '{"id": "a", "text": "%s"}\n{"id": "b", "text": "Fine."}\n[]\n'),
        ("a.csv", 'id,text\na,"%s\nmore"\nb,Fine.\n'),
    ],
    ids=["jsonl", "csv"],
)
def test_a_row_far_too_long_to_hold_is_passed_over(name, data):
    documents = read(name, data % ("word " * 4_000_000), max_characters=10)
    assert "max_characters" in documents[0]["error"]
    assert pairs(documents)[1] == ("b", "Fine.")


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: "\n".join(map(json.dumps, rows)),
        lambda rows: "\r".join(map(json.dumps, rows)),
        lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
    ],
    ids=["array", "pretty-array", "lines", "cr-lines", "pretty-objects"],
)
@pytest.mark.parametrize("name", ["a.json", "export"])
def test_json_in_any_layout(name, write):
    assert pairs(read(name, write([{"id": row_id, "text": text} for row_id, text in ROWS]))) == ROWS


def test_python_takes_paths_wherever_it_takes_text(extractor):
    ferry, rows = written("ferry.txt", FERRY), written("rows.csv", f'id,text\nx,"{ORCHARD}"\ny\n')
    results = list(extractor.pipe([ferry, "ferry.txt", rows, Path("absent.txt"), {"documents": [FERRY, ORCHARD]}]))
    assert [result.id for result in results] == ["ferry.txt", "1", "x", "y", "absent.txt", "4"]
    assert [result.error is not None for result in results] == [False, False, False, True, True, False]
    assert [results[1].documents, results[5].documents] == [{"1": "ferry.txt"}, {"0": FERRY, "1": ORCHARD}]
    assert list(extractor.pipe(read_documents(rows))) == list(extractor.pipe(rows)) == results[2:4]
    assert extractor.merge({"wire": ferry, "herald": ORCHARD}).documents == {"wire": FERRY, "herald": ORCHARD}
    assert extractor.merge(iter([ferry, ORCHARD])).documents == {"ferry.txt": FERRY, "1": ORCHARD}
    with pytest.raises(InputError, match=r"rows\.csv, line 7"):
        extractor.merge(read_documents(rows))
    with pytest.raises(InputError, match="is a batch"):
        extractor(rows)


def test_python_raises_for_one_document_that_is_too_long(extractor):
    for call in (extractor, lambda text, **options: extractor.merge([text, "Short."], **options)):
        for text in (REPORT[1][1], written("a.txt", FERRY)):
            with pytest.raises(InputError, match="raise max_characters"):
                call(text, max_characters=50)
