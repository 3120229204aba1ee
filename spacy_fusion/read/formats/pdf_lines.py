"""The lines of type on a PDF's pages, in the order in which they were written, through PDFium."""

import ctypes
import logging
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import pypdfium2
import pypdfium2.raw as pdfium

from spacy_fusion.errors import InputError, describe
from spacy_fusion.read.formats import blocks

logger = logging.getLogger(__name__)

_PDFIUM = threading.Lock()  # it is not thread-safe
_WORD = re.compile(r"[^\s\x00-\x1f\ufffe]+[\x02\ufffe]?")  # PDFium gives one of these two for a hyphen that ends a line
_SPELLED = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)} | {2: "-", 0xFFFE: "-"}
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi\b|^(\w+\+)?(cm|sf)bx")
_FIXED = re.compile(r"(?i)courier|mono(?!type)|monl|consol|menlo|^(\w+\+)?(cm|sf)tt")
_CELL_GAP = 1.6  # in ems


@dataclass(frozen=True)
class Line:
    """Places are in points from the page's bottom left. `cells` are the stretches between wide gaps."""

    page: int
    page_height: float
    cells: tuple[str, ...]
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool
    is_fixed_width: bool

    @property
    def text(self) -> str:
        return " ".join(self.cells)


@dataclass(frozen=True)
class _Word:
    text: str
    index: int
    left: float
    right: float
    baseline: float
    size: float


def read_lines(file: IO[bytes], name: str, limit: int) -> list[list[Line]]:
    """The lines of each page."""
    pages, scanned, length = [], [], 0
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(file)) as document:
            for number, page in enumerate(document):
                with closing(page), closing(page.get_textpage()) as type_:
                    length += type_.count_chars()
                    blocks.refuse_if_far_over(length, name, limit)
                    pages.append([_line(type_.raw, words, number, page.get_height()) for words in _rows(type_.raw)])
                    if not pages[-1] and any(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])):
                        scanned.append(number + 1)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError(f"{name} is encrypted; save a copy without the password.") from error
        raise InputError(f"{name} is a damaged PDF ({describe(error)}); save or download it again.") from error
    if not any(character.isalpha() for lines in pages for line in lines for character in line.text):
        raise InputError(f"{name} has no text, and may be a scan; run OCR on it first, as with ocrmypdf.")
    if scanned:
        listed = ", ".join(map(str, scanned))
        logger.warning("warning: %r has pages that are only pictures (%s); run OCR to read them.", name, listed)
    return pages


def _rows(page: object) -> Iterator[list[_Word]]:
    row: list[_Word] = []
    for word in _words(page):
        if row:
            size = max(word.size, row[-1].size)
            if abs(word.baseline - row[-1].baseline) > 0.6 * size or word.left < row[-1].left - size:
                yield row
                row = []
        row.append(word)
    if row:
        yield row


def _words(page: object) -> Iterator[_Word]:
    codes = (pdfium.FPDFText_GetUnicode(page, index) for index in range(pdfium.FPDFText_CountChars(page)))
    box = pdfium.FS_RECTF()
    for found in _WORD.finditer("".join(chr(code) if code <= 0x10FFFF else " " for code in codes)):
        text, (left, baseline, size, angle) = found[0], _place(page, found.start())
        # A footnote's mark or a power would otherwise run into the word or figure before it.
        kept = len(text)
        while kept > 1 and text[kept - 1].isdecimal() and _is_raised(page, found.start() + kept - 1, found.start()):
            kept -= 1
        text = text[:kept] + text[kept:].translate(blocks.SUPERSCRIPTS)
        pdfium.FPDFText_GetLooseCharBox(page, found.end() - 1, box)
        # Characters beyond the first plane come as two halves.
        text = text.translate(_SPELLED).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        right = max(_turned(x, y, angle)[0] for x, y in ((box.left, box.bottom), (box.right, box.top)))
        yield _Word(text, found.start(), left, max(left, right), baseline, size)


def _place(page: object, index: int) -> tuple[float, float, float, float]:
    """A character's left edge and baseline once it is turned upright, its size, and its angle."""
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX()
    pdfium.FPDFText_GetCharOrigin(page, index, x, y)
    pdfium.FPDFText_GetMatrix(page, index, matrix)
    size = abs(pdfium.FPDFText_GetFontSize(page, index)) * math.hypot(matrix.c, matrix.d)
    angle = math.atan2(matrix.b, matrix.a)
    return *_turned(x.value, y.value, angle), max(round(size, 1), 1.0), angle


def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    return x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)


def _is_raised(page: object, index: int, reference: int) -> bool:
    (_, baseline, size, _), (_, usual_baseline, usual_size, _) = _place(page, index), _place(page, reference)
    return size < 0.9 * usual_size and baseline > usual_baseline + 0.15 * usual_size


def _line(page: object, words: list[_Word], number: int, page_height: float) -> Line:
    typical = sorted(words, key=lambda word: word.size)[len(words) // 2]
    gaps = [word.left - before.right for before, word in pairwise(words)]
    # Justified type in a narrow column has wide gaps too, but all alike.
    is_spread = len(gaps) > 1 and max(gaps) - min(gaps) < 1 and not any(word.text[-1].isdigit() for word in words)
    cells = [[words[0].text]]
    for before, word in pairwise(words):
        if word.text.isdecimal() and word.size < 0.9 * before.size and word.baseline > before.baseline + 1:
            cells[-1][-1] += word.text.translate(blocks.SUPERSCRIPTS)  # PDFium parted it from its word
            continue
        if word.left - before.right > _CELL_GAP * typical.size and not is_spread:
            cells.append([])
        cells[-1].append(word.text)
    fonts = {_font(page, word.index) for word in (words[0], words[len(words) // 2], words[-1])}
    return Line(
        number,
        page_height,
        tuple(map(" ".join, cells)),
        words[0].left,
        words[-1].right,
        typical.baseline,
        typical.size,
        all(map(_BOLD.search, fonts)),
        all(map(_FIXED.search, fonts)),
    )


def _font(page: object, index: int) -> str:
    name = ctypes.create_string_buffer(256)
    pdfium.FPDFText_GetFontInfo(page, index, name, len(name), None)
    return name.value.decode("latin-1")
