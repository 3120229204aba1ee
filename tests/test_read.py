import textwrap
import unicodedata

import pytest

from spacy_fusion import InputError
from spacy_fusion.read.decode import decode
from spacy_fusion.read.sentences import split_sentences
from support import ARTICLE, ORCHARD


def texts(text, **hints):
    return [sentence.text for sentence in split_sentences(text, **hints)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Amin met Mr. J. K. Orr at 3 p.m. on Friday.", "They left early."],
        ["Prices rose 3.5% in the U.S.", "The bank did nothing."],
        ['"We waited. Nobody came," Orr said.', "The hall closed."],
        ['"Is it safe?" the mayor asked.', "It was not."],
        ["She said “It is over.”", "Then she left."],
        ["The team is No. 1 in the league.", "2019 was its best year."],
        ["It sank (nobody was aboard).", "(Divers went down later.)", "Éloise watched."],
    ],
)
def test_punctuation_ends_sentences_and_abbreviations_do_not(sentences):
    assert texts(" ".join(sentences)) == sentences


def test_the_parser_settles_only_doubtful_boundaries():
    text = "She moved to the U.K. Rents were high; she stayed."
    assert len(texts(text)) == 1
    assert texts(text, referee=lambda before, after: True) == ["She moved to the U.K.", "Rents were high; she stayed."]


def test_headings_bullets_and_wrapped_lines():
    text = "Depot Update\r\n\r\nThe new depot will hold forty\r\nelectric buses when it opens\r\nnext spring.\r\n\r\n"
    text += "- chargers installed\r\n- roof unfinished"
    sentences = split_sentences(text)
    assert [(sentence.text, sentence.is_heading) for sentence in sentences] == [
        ("Depot Update", True),
        ("The new depot will hold forty electric buses when it opens next spring.", False),
        ("chargers installed", True),
        ("roof unfinished", True),
    ]
    assert all(text[sentence.start : sentence.end] == sentence.original for sentence in sentences)


@pytest.mark.parametrize("heading", ["Flood warning\n", "# Flood warning\n", "Flood warning\n=====\n"])
def test_a_heading_directly_above_its_paragraph_stays_apart(heading):
    body = "The river Tessel is expected to rise by two metres before Friday."
    assert texts(heading + body) == ["Flood warning", body]


@pytest.mark.parametrize(
    "dateline", ["(WIRE) -- ", "(WIRE)", "LEEDS, England (Wire) — ", "PORT AVERY, Maine — ", "Leeds (AP) "]
)
def test_datelines_are_not_part_of_the_sentence(dateline):
    assert texts(f"{dateline}The mill has closed.") == ["The mill has closed."]


@pytest.mark.parametrize(
    "text",
    [
        "The Harbour Board (HB) will meet Tuesday.",
        "Tarn Mills (TM) — the largest firm — closed.",
        "Sen. Ann Orr (R-Maine) -- Tarn's senator -- conceded.",
        "WARNING — Do not drink the water.",
    ],
)
def test_a_subject_is_not_taken_for_a_dateline(text):
    assert texts(text) == [text]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("By Friday the death toll from the storm had reached\n45. Rescue work went on through the night.", 2),
        ("Ferry halted after inspectors find crack in its hull\nThe Orlen Bay ferry stopped running on Monday.", 2),
        ("Ann: are we still on for the review today\nBo: yes but I will be ten minutes late", 2),
        ("The ferry stopped.[1] Repairs began.[2][3] A bus runs.² Tickets are free.", 4),
    ],
)
def test_lines_and_footnotes_lose_no_word(text, count):
    assert (len(texts(text)), " ".join(texts(text))) == (count, " ".join(text.split()))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: "\ufeff" + text.replace(" of ", "\u00a0of "),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "\n\n".join(textwrap.fill(part, 60, break_on_hyphens=False) for part in text.split("\n\n")),
    ],
    ids=["crlf", "cr", "single-newlines", "bom-and-nbsp", "decomposed", "wrapped"],
)
def test_a_file_as_people_save_it_has_the_same_sentences(resave):
    assert texts(resave(ARTICLE + "\n" + ORCHARD)) == texts(ARTICLE + "\n" + ORCHARD)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_decodes_common_encodings(encoding):
    text = "Zoë paid “£5”.\r\n"
    assert decode(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0", b"%PDF-1.7\n1 0 obj"])
def test_a_binary_file_is_refused_by_name(data):
    with pytest.raises(InputError, match=r"scan\.txt is not a text file"):
        decode(data, "scan.txt")


def test_one_bad_byte_does_not_turn_utf8_into_mojibake():
    with pytest.raises(InputError, match="not valid UTF-8 at byte 8"):
        decode("Zoë caf".encode() + b"\xe9.", "a.txt")
