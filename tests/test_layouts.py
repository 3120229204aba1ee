"""However a text is laid out, it reads as the clean one does."""

import textwrap
import unicodedata

import pytest

from spacy_fusion import Summarizer
from spacy_fusion.read.language import foreign_language
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.words import straighten_quotes
from support import ARTICLE, FERRY, ORCHARD, assert_cites, codes
from tiny import ScriptedFuser

extractive = Summarizer(rewrite=False)
CLEAN = f"{ARTICLE}\n{ORCHARD}"
CODE = "```python\n# The ferry is late.\nferry = Ferry(island='Skerrow')\n\nprint(ferry)\n```"
TABLE = "| Route | Note |\n|---|---|\n| Skerrow | The ferry to the island is out of service. |"
COLUMNS = "Route      Boats   Fare\nSkerrow    2       $14\nAvery      1       $9"


def texts(text):
    return [sentence.text for sentence in split_sentences(text)]


def wrapped(text, width, **options):
    return "\n\n".join(textwrap.fill(part, width, **options) for part in text.split("\n\n"))


def with_block(block):
    return lambda text: text.replace("\n\nGrowers", f"\n\n{block}\n\nGrowers")


LAYOUTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "wrapped": lambda text: wrapped(text, 50),
    "indented": lambda text: wrapped(text, 72, initial_indent="    ", subsequent_indent="    "),
    "nbsp": lambda text: text.replace(" the ", "\u00a0the\u202f"),
    "invisible": lambda text: "\ufeff" + text.replace(". ", ".\u200b ").replace("island", "is\u00adland"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "curly": lambda text: text.replace("'", "’").replace('\n"', "\n“").replace(' "', " “").replace('"', "”"),
    "no title": lambda text: text.partition("\n\n")[2],
    "front matter": lambda text: f"---\ntitle: The ferry is out.\n---\n# {text}",
    "inline": lambda text: text.replace("car ferry", "**car** [ferry](ferry_(boat).html 'Ferry')").replace(
        "March", "`March`"
    ),
    "quoted": lambda text: textwrap.indent(wrapped(text, 60), "> ", lambda line: True),
    "code": with_block(CODE),
    "table": with_block(TABLE),
    "columns": with_block(COLUMNS),
    "image": with_block("![The ferry at the island.](ferry.png)\n\n<!-- The ferry needs a photo. -->"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_same_summary_and_asks_for_the_same_rewrites(layout):
    def outcome(text):
        fuser = ScriptedFuser(lambda sources: [sources[0]])
        summary = Summarizer(fuser=fuser, check=False, max_sentences=7)(text)
        assert_cites(summary.to_dict(), text)
        asked = [" + ".join(request.sources) for call in fuser.calls for request in call]
        return list(map(straighten_quotes, [summary.text, *asked]))

    assert LAYOUTS[layout](CLEAN) != CLEAN
    assert outcome(LAYOUTS[layout](CLEAN)) == outcome(CLEAN)


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("The **sum** is 2*3*4 in `a*b*c` and __init__.", "The sum is 2*3*4 in a*b*c and __init__."),
        ("* *Fish* &amp; chips cost \\$5.[^1]", "Fish & chips cost $5."),
        (
            "See [the plan][1] or <https://example.org/a_b>.\n\n[1]: plan.html",
            "See the plan or https://example.org/a_b.",
        ),
        ("A <b> tag, </s> and **a [bold] word** stay.", "A <b> tag, </s> and a [bold] word stay."),
        (
            "The clean-\nup cost more than the pre-\nand post-war ones.",
            "The clean-up cost more than the pre- and post-war ones.",
        ),
        ("The inspec-\r\ntors met other inspectors.", "The inspectors met other inspectors."),
    ],
)
def test_marks_go_and_text_stays(written, seen):
    assert texts(written) == [seen]


@pytest.mark.parametrize("text", [CODE, TABLE, COLUMNS])
def test_code_or_a_table_is_read_when_there_is_nothing_else(text):
    assert extractive(text).sentences


def test_a_cut_sentence_has_no_marks_and_cites_them():
    (sentence,) = extractive("The [old mill](a.html 'The old mill') in Tarn closed for good.", max_words=4).sentences
    assert (sentence.text, sentence.sources[0].text) == ("The old mill in…", "The [old mill](a.html 'The old mill') in")


@pytest.mark.parametrize(
    "quotation",
    [
        '"We waited," Orr said. "Nobody came."',
        "'We waited for the boys' bus. Nobody came,' Orr said.",
        "Orr said: “We waited. Nobody came. We went home.”",
    ],
)
def test_a_quotation_stays_with_its_speaker(quotation):
    assert texts(f"The hall was cold. {quotation} The hall shut.") == [
        "The hall was cold.",
        quotation,
        "The hall shut.",
    ]


@pytest.mark.parametrize("gap", ["\n\n", " "], ids=["own paragraph", "too long to join"])
def test_a_bare_quotation_is_chosen_only_after_its_speaker(gap):
    filler = " We have told them so again and again." * 10 * (gap == " ")
    text = f'The Tarn mill closed on Friday. Ann Orr was angry.{gap}"The Tarn mill was robbed by its owners.{filler}"'
    for count in (1, 2, 3):
        summary = extractive(text, query="mill robbed by owners", max_sentences=count).text
        assert "robbed" not in summary or "Ann Orr" in summary
    assert "robbed" in summary


def test_text_in_capitals_is_split_and_ranked_as_in_ordinary_case_and_not_rewritten():
    fuser = ScriptedFuser(lambda sources: [sources[0]])
    summary = Summarizer(fuser=fuser)(ARTICLE.upper())
    assert texts(ARTICLE.upper()) == [text.upper() for text in texts(ARTICLE)]
    assert summary.sentences[0].text == extractive(ARTICLE).sentences[0].text.upper()
    assert (codes(summary), fuser.calls) == (["all-capitals"], [])


def test_a_transcript_is_cut_where_a_thought_starts():
    thoughts = [
        "so today we looked at the big pump and found that the seal was worn right through",
        "then we ordered a new one from the depot in town which should arrive on tuesday morning",
        "okay the last job on the list is to test the whole line again before the winter",
    ]
    assert texts(" ".join(thoughts * 3)) == thoughts * 3


FOREIGN = {
    "de": "Die Fähre nach Skerrow wurde am Montag aus dem Verkehr gezogen, weil Prüfer einen Riss im Rumpf fanden. "
    "Die Fähre wird nun repariert.",
    "nl": "De veerboot is maandag uit de vaart genomen. Het schip had een scheur in de romp.",
    "es": "El ferri dejó de funcionar el lunes. La reparación costará dos millones.",
    "ru": "Паром перестал ходить в понедельник. Ремонт обойдётся дорого.",
    "zh": "渡轮于星期一停运。检查人员在船体上发现了裂缝。",
}


@pytest.mark.parametrize("language", FOREIGN)
def test_another_language_gets_a_warning_and_no_rewriting(language):
    fuser, sentences = ScriptedFuser(lambda sources: ["No."]), texts(FOREIGN[language])
    summarizer = Summarizer(fuser=fuser, check=False)
    for summary in (summarizer(FOREIGN[language]), summarizer.fuse(sentences)):
        assert ([one.text for one in summary.sentences], codes(summary)) == (sentences, ["not-english"])
    assert (len(sentences), fuser.calls) == (2, [])


@pytest.mark.parametrize(
    "text",
    [
        FERRY,
        "Søren Ødegård met Zoë Muñoz in São Paulo.",
        "Rents rose. Pears ripened.",
        "Real Madrid beat Borussia Mönchengladbach 3-1.",
        "chargers installed, roof unfinished",
        "Metformin lowered HbA1c in 412 patients.",
        "Q3: EBITDA up 4%; capex flat.",
    ],
)
def test_terse_english_and_foreign_names_are_english(text):
    assert foreign_language(texts(text)) is None
