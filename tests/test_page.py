"""The evidence page, as markup and in Chromium, and summaries as text."""

import re
import shutil
import time
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from spacy_fusion import ModelError, Summary
from spacy_fusion.evidence import evidence_page
from spacy_fusion.explanation import Attempt, Explanation
from spacy_fusion.graph import EventGraph
from spacy_fusion.loader import Loader
from spacy_fusion.records import Chain, Conflict, Mention, Notice, Source, SummarySentence
from spacy_fusion.render.marking import Fold, Span, blocks, laid_out
from spacy_fusion.render.text import render_text

FILLER = "The tide came in and the gulls went out over the harbour wall.\r\n\r\n"
DOCKED, THANKED = "Zoe\u0308  Marsh docked\r\nthe ferry.", "She thanked the crew."
PAID, LATE = "Forty people paid.", "The ferry was late."
DOCUMENTS = {
    "herald": f"🚢🚢 \ud800 News\r\n\r\n{DOCKED} {PAID}\r\n\r\n{FILLER * 20}{LATE}",
    "wire": f"{FILLER * 30}\tFifty people paid.\n{FILLER * 100}{THANKED}\n{FILLER * 5}",
    "radio": "Nothing here is cited.",
}
HOSTILE = '</script></title></pre><img src=x onerror="top.ran=1"><script>top.ran=1</script>\'&lt;{{7*7}}\x1b[31m\u202e'
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def cite(doc, text, documents=DOCUMENTS):
    start = documents[doc].index(text)
    return Source(doc, start, start + len(text), text)


EXPLANATION = Explanation(
    ("Zoë Marsh docked the ferry.", THANKED),
    (Chain((Mention(0, 0, 9), Mention(1, 0, 3)), "pronominal"),),
    EventGraph((), (), ()),
    (Attempt("She sank it.", "it adds a verb"),),
)
FUSED = SummarySentence(
    "Zoë Marsh docked and thanked the crew.",
    "fused",
    (cite("herald", DOCKED), cite("wire", THANKED)),
    support=0.976,
    explanation=EXPLANATION,
)
MERGED = Summary(
    "story",
    (
        FUSED,
        SummarySentence(PAID, "verbatim", (cite("herald", PAID),), fallback="a number changed"),
        SummarySentence("It was late.", "compressed", (cite("herald", LATE),)),
    ),
    (Notice("truncated", "Nothing fitted."),),
    conflicts=(Conflict("number", (cite("herald", PAID), cite("wire", "Fifty people paid."))),),
    documents=DOCUMENTS,
)
UNEXPLAINED = replace(MERGED, sentences=(replace(FUSED, explanation=None),))


def hostile_summary():
    documents = {HOSTILE: f"{HOSTILE}\n{HOSTILE}", "other": HOSTILE * 100}
    source = cite(HOSTILE, HOSTILE, documents)
    explanation = Explanation((HOSTILE,), (), EventGraph((), (), ()), (Attempt(HOSTILE, HOSTILE),))
    sentence = SummarySentence(HOSTILE, "verbatim", (source,), None, HOSTILE, explanation, HOSTILE)
    conflict = Conflict("date", (source, cite("other", HOSTILE, documents)))
    return Summary(HOSTILE, (sentence,), (Notice("x", HOSTILE),), conflicts=(conflict,), documents=documents)


class Offline(Loader):
    tries = 0

    def parser(self):
        self.tries += 1
        raise ModelError("There is no network.")


class Markup(HTMLParser):
    """The tags of a page, and the text of each mark in its documents with the owners that light it."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.marks, self._owners = [], [], None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._owners = dict(attributes).get("data-owners")

    def handle_data(self, data):
        if self._owners:
            self.marks.append((data, self._owners.split()))
        self._owners = None

    def lit_by(self, owner):
        return "".join(text for text, owners in self.marks if owner in (one.partition(":")[0] for one in owners))

    def coloured(self):
        return [(text, one) for text, owners in self.marks for one in owners if ":" in one]


def test_offsets_survive_astral_characters_surrogates_line_ends_and_overlaps():
    html = evidence_page([MERGED])
    page = Markup(html.encode().decode())
    assert page.lit_by("s0") == DOCKED.replace("\r", "") + THANKED
    assert page.lit_by("s1") == page.lit_by("c0-0") == PAID
    assert page.lit_by("c0") == PAID + "Fifty people paid."
    ids = [attributes["id"] for _, attributes in page.tags if "id" in attributes]
    assert len(ids) == len(set(ids))
    assert {attributes["href"][1:] for tag, attributes in page.tags if tag == "a"} <= set(ids)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("ab 🚢\r\n\t\x0c\x1b", max_size=30), st.sampled_from([1, 400, 3_000]), st.data())
def test_lines_and_folds_hold_the_whole_text_and_every_span(unit, repeat, data):
    text = unit * repeat
    bounds = data.draw(st.lists(st.tuples(st.integers(0, len(text)), st.integers(0, 40)), max_size=4))
    spans = [Span(start, min(start + length, len(text)), str(at)) for at, (start, length) in enumerate(bounds)]
    shown, lit = [], {span.owner: "" for span in spans}
    for block in blocks(text, spans):
        shown += block.parts if isinstance(block, Fold) else [piece.text for piece in block]
        for piece in () if isinstance(block, Fold) else block:
            lit.update({owner: lit[owner] + piece.text for owner in piece.owners})
    assert "".join(map(laid_out, shown)) == laid_out(text)
    for span in spans:
        assert lit[span.owner].replace("\r", "") == text[span.start : span.end].replace("\r", "")


@pytest.mark.parametrize("summary", [MERGED, UNEXPLAINED], ids=["explained", "found"])
def test_chains_are_moved_to_the_text_as_given(summary):
    loader = Offline() if summary is MERGED else None
    html = evidence_page([summary], loader)
    assert Markup(html).coloured() == [("Zoe\u0308  Marsh", "s0:45"), ("She", "s0:45")]
    assert re.search(r"hsl\(45 [^>]*>Zoë Marsh</mark> docked and", html)
    assert "No colours" not in html


def test_a_source_that_the_explanation_lacks_is_coloured_where_the_words_recur():
    agreeing = Source("radio", 0, 25, "So Zoë\nMarsh came ashore.")
    summary = Summary("0", (replace(FUSED, sources=(agreeing, *FUSED.sources[::-1])),))
    coloured = Markup(evidence_page([summary], Offline())).coloured()
    assert [text for text, _ in coloured] == ["Zoë\nMarsh", "She", "Zoe\u0308  Marsh"]


def test_without_models_the_page_says_so_and_tries_once():
    html = evidence_page([UNEXPLAINED] * 3, loader := Offline())
    assert (loader.tries, html.count("No colours"), Markup(html).coloured()) == (1, 1, [])
    assert THANKED in Markup(html).lit_by("s0")


def test_single_sources_and_copies_load_no_model():
    copied = SummarySentence(LATE, "verbatim", (cite("herald", LATE), Source("copy", 0, len(LATE), LATE)))
    html = evidence_page([replace(MERGED, sentences=(*MERGED.sentences[1:], copied))], loader := Offline())
    assert loader.tries == 0
    assert "No colours" not in html


def test_a_summary_read_from_json_shows_the_cited_passages_alone():
    html = Summary.from_dict(MERGED.to_dict()).to_html()
    assert Markup(html).lit_by("s0") == DOCKED.replace("\r", "") + THANKED
    assert (html.count("cited passages only"), html.count(f">{PAID}</mark>")) == (2, 1)
    assert "gulls" not in html


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from a file, and afterwards checks that it asked for nothing else and logged no error."""
    pages, surprises = [], []

    def opened(html, **options):
        (path := tmp_path / "page.html").write_text(html, encoding="utf-8")
        pages.append(page := browser.new_page(**{"viewport": {"width": 1100, "height": 700}, **options}))
        page.set_default_timeout(20_000)
        page.on("request", lambda request: request.url == path.as_uri() or surprises.append(request.url))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("pageerror", lambda error: surprises.append(error))
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert surprises == []


def on_screen(page, selector):
    """The text of those elements that a reader can see from their first line to their last."""
    script = """elements => elements.filter(element => {
        const boxes = [...element.getClientRects()].filter(box => box.width);
        const onTop = box => document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return boxes.length && boxes.every(box => element.contains(onTop(box)));
    }).map(element => element.textContent).join("")"""
    return " ".join(page.eval_on_selector_all(selector, script).split())


def lit(page):
    return on_screen(page, ".document .lit")


BOTH = " ".join((DOCKED + THANKED).split())


def test_pointing_brings_far_apart_sources_on_screen_in_one_colour(visit):
    page = visit(MERGED.to_html())
    assert lit(page) == ""
    page.hover(".sentence >> nth=0")
    assert lit(page) == BOTH
    script = "marks => marks.map(mark => getComputedStyle(mark).backgroundColor)"
    name, rest, pronoun, more = page.eval_on_selector_all(".document .lit", script)
    assert [name] == [pronoun] == page.eval_on_selector_all(".lit .text mark", script) != [rest] == [more]
    page.hover(".sentence >> nth=2")
    assert (lit(page), page.locator(".document .lit").count()) == (LATE, 1)
    page.hover(".conflict h4")
    assert lit(page) == PAID + "Fifty people paid."
    page.click("text=Show all the text")
    assert page.is_visible("text=Nothing here is cited.")
    page.hover(".side >> nth=1")
    assert lit(page) == "Fifty people paid."


def test_everything_that_a_result_holds_is_shown(visit):
    sentences = [replace(one, section=name) for one, name in zip(MERGED.sentences, ["", "Fares", "Fares"], strict=True)]
    page = visit(evidence_page([replace(MERGED, sentences=tuple(sentences)), Summary("bad", error="No text.")]))
    page.click(".why summary")
    text = page.inner_text("main")
    for part in ("fused", "support 0.98", "a number changed", "Nothing fitted.", "The numbers differ", "No text."):
        assert part in text
    assert "She sank it. Refused: it adds a verb." in text
    assert "2 results, of which 1 failed" in text
    assert text.count("Fares") == 1
    page.hover(".side >> nth=1")
    assert "\n\tFifty people paid.\n" in page.inner_text(".documents")


def test_the_keyboard_reaches_every_sentence_and_source(visit):
    page = visit(MERGED.to_html())
    page.keyboard.press("Tab")
    assert lit(page) == BOTH
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert on_screen(page, ":focus") == "She"
    page.keyboard.press("Escape")
    seen = []
    for _ in range(10):
        page.keyboard.press("Tab")
        seen.append(lit(page))
    assert list(dict.fromkeys(seen)) == [BOTH, PAID, LATE, PAID + "Fifty people paid.", "Fifty people paid."]


def test_on_a_phone_a_tapped_sentence_and_its_sources_share_the_screen(visit):
    page = visit(evidence_page([replace(MERGED, id="x" * 200), MERGED]), **PHONE)
    for number, expected in ((0, BOTH), (2, LATE), (3, BOTH)):
        page.locator(".text").nth(number).tap()
        result = f"#r{number // 3}"
        assert on_screen(page, f"{result} .document .lit") == expected
        assert on_screen(page, f"{result} .lit .text") == MERGED.sentences[number % 3].text
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(visit, scheme):
    def luminance(colour):
        channels = [int(value) / 255 for value in re.findall(r"\d+", colour)]
        linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
        return 0.05 + sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    script = """elements => elements.map(element => {
        let under = element;
        while (getComputedStyle(under).backgroundColor === "rgba(0, 0, 0, 0)") under = under.parentElement;
        return [getComputedStyle(element).color, getComputedStyle(under).backgroundColor];
    })"""
    page = visit(MERGED.to_html(), color_scheme=scheme)
    for pointed in (".sentence", ".side"):
        page.hover(pointed)
        for pair in {tuple(pair) for pair in page.eval_on_selector_all("body *", script)}:
            assert max(map(luminance, pair)) / min(map(luminance, pair)) >= 4.5, pair
    ((ink, paper),) = page.eval_on_selector_all("body", script)
    assert (luminance(ink) > luminance(paper)) == (scheme == "dark")


@pytest.mark.parametrize("is_batch", [False, True])
def test_hostile_text_makes_no_element_and_runs_nothing(visit, is_batch):
    html = evidence_page([hostile_summary(), *[Summary(HOSTILE, error=HOSTILE)] * is_batch])
    assert not re.search("[\x1b\u202e]", html)
    page = visit(html)
    page.hover(".sentence")
    assert lit(page) == HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
    assert (page.locator("img").count(), page.locator("script").count(), page.evaluate("top.ran")) == (0, 1, None)


def test_without_scripts_a_citation_leads_to_its_source(visit):
    page = visit(MERGED.to_html(), java_script_enabled=False)
    page.click(".sentence >> nth=2 >> a")
    assert on_screen(page, ":target") == LATE


def test_a_notebook_can_show_a_summary_twice_and_keeps_its_own_styles(visit):
    fragments = MERGED._repr_html_() * 2 + hostile_summary()._repr_html_()
    assert {tag for tag, _ in Markup(fragments).tags} == {"div", "iframe", "details", "summary", "pre"}
    assert not any("id" in attributes for _, attributes in Markup(fragments).tags)
    page = visit(f'<!doctype html><meta charset="utf-8">{fragments}')
    first, second, _ = (frame.content_frame() for frame in page.query_selector_all("iframe"))
    second.click(".sentence >> nth=2 >> a")
    assert (lit(first), lit(second), page.evaluate("top.ran")) == ("", LATE, None)
    assert page.inner_text("summary") == MERGED.text


@pytest.mark.parametrize("filler", [FILLER, "x"], ids=["paragraphs", "one word"])
def test_five_million_characters_fold_into_a_small_page(visit, filler):
    documents = {"report": f"{PAID} {filler * (5_000_000 // len(filler))} {LATE}"}
    sentences = tuple(SummarySentence(text, "verbatim", (cite("report", text, documents),)) for text in (PAID, LATE))
    started = time.process_time()
    html = Summary("report", sentences, documents=documents).to_html()
    assert time.process_time() - started < 5
    page = visit(html)
    page.hover(".sentence >> nth=1")
    assert lit(page) == LATE
    assert len(page.inner_text("main")) < 3_000
    assert page.locator("main *").count() < 500


def test_each_result_of_a_large_batch_lights_its_own_sources(visit):
    short = Summary("0", MERGED.sentences[1:])
    page = visit(evidence_page(replace(short, id=f"row {number}") for number in range(300)))
    page.click("nav summary")
    page.click("nav a >> nth=250")
    page.hover("#r250 .sentence >> nth=1")
    assert lit(page) == on_screen(page, "#r250 .document .lit") == LATE


def cited(summary, labelled=False):
    return render_text(summary, cite=True, labelled=labelled).split("\n")


def test_text_names_the_documents_of_a_merge_and_lists_its_conflicts():
    assert cited(MERGED)[:3] == [
        FUSED.text,
        "  fused      herald [13:43] Zoë Marsh docked the ferry.",
        "             wire [8600:8621] She thanked the crew.",
    ]
    assert cited(MERGED)[-1] == "  wire [1981:1999] Fifty people paid."
    assert cited(Summary.from_dict(MERGED.to_dict())) == cited(MERGED)
    assert render_text(MERGED, cite=False, labelled=False).split("\n") == [
        MERGED.text,
        "",
        "Conflict: the numbers differ",
        "  herald: Forty people paid.",
        "  wire: Fifty people paid.",
    ]


@pytest.mark.parametrize(
    ("documents", "name"),
    [
        ({"0": f"{PAID} {LATE}"}, ""),
        ({"0": f"{PAID}\n", "1": LATE}, ""),
        ({"0": f"{PAID} {LATE}", "1": LATE}, "0 "),
    ],
    ids=["one document", "fuse", "merge of a list"],
)
def test_text_names_a_document_only_in_a_merge(documents, name):
    summary = Summary("0", (SummarySentence(PAID, "verbatim", (cite("0", PAID, documents),)),), documents=documents)
    assert cited(summary, labelled=True) == ["== 0", PAID, f"  verbatim   {name}[0:18] {PAID}"]


def test_text_puts_sections_under_their_headings():
    sentences = [replace(one, section=name) for one, name in zip(MERGED.sentences, ["", "Fares", "Fares"], strict=True)]
    summary = Summary("0", tuple(sentences))
    assert render_text(summary, cite=False, labelled=False) == f"{FUSED.text}\n\n## Fares\n{PAID} It was late."
    assert cited(summary)[3:6] == ["", "## Fares", PAID]


def test_text_in_a_batch_is_one_line_and_no_text_drives_the_terminal():
    summary = replace(hostile_summary(), id=f"a\nb\u2028{HOSTILE}")
    assert len(render_text(summary, cite=False, labelled=True).splitlines()) == 1
    for options in ({"cite": True, "labelled": True}, {"cite": False, "labelled": False}):
        text = render_text(summary, **options)
        assert "\\x1b[31m\\u202e" in text
        assert not re.search("[\x1b\u202e\u2028]", text)
