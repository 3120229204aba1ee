"""The body of a Word file, with its tracked changes accepted."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO

import docx
from docx.oxml.ns import qn
from lxml.etree import _Element

from spacy_fusion.errors import InputError, describe
from spacy_fusion.jobs import too_long
from spacy_fusion.read.formats import blocks

_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# A fallback repeats a text box for older programs.
_UNSEEN = (qn("w:del"), qn("w:moveFrom"), "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback")
_CODE_STYLE = re.compile(r"\bcode\b|preformatted|^macro")
_BODY_OUTLINE_LEVEL = 9

Styles = Mapping[str, _Element]


def docx_text(file: IO[bytes], name: str, limit: int, max_markup: int) -> str:
    try:
        with zipfile.ZipFile(file) as archive:
            parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if sum(part.file_size for part in parts) > max_markup:
            raise InputError(too_long(name, limit))
        document = docx.Document(file)
        body = document.element.body
        styles = {style.get(qn("w:styleId")): style for style in document.styles.element.iter(qn("w:style"))}
        length = sum(len(text.text or "") for text in body.iter(qn("w:t")))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # python-docx has no one error for damage
        raise InputError(f"{name} is not a Word file that can be read ({describe(error)}); save it again.") from error
    blocks.refuse_if_far_over(length, name, limit)
    for unseen in list(body.iter(*_UNSEEN)):
        unseen.clear()
    return blocks.joined(_blocks(body, styles))


def _blocks(parent: _Element, styles: Styles) -> Iterator[str]:
    code: list[str] = []
    for element in _nearest(parent, "w:p", "w:tbl"):
        if element.tag == qn("w:p") and _CODE_STYLE.search(_style_name(element, styles)):
            code.append(_text(element))
            continue
        yield blocks.code("\n".join(code))
        code = []
        if element.tag == qn("w:p"):
            yield _paragraph(element, styles)
            for box in _nearest(element, "w:txbxContent"):
                yield from _blocks(box, styles)
            continue
        rows = [
            [" ".join(map(_text, cell.iter(qn("w:p")))) for cell in _nearest(row, "w:tc")]
            for row in _nearest(element, "w:tr")
        ]
        yield from [blocks.table(rows)] if blocks.is_data(rows) else _blocks(element, styles)
    yield blocks.code("\n".join(code))


def _paragraph(element: _Element, styles: Styles) -> str:
    text, style = _text(element), _style_name(element, styles)
    if re.fullmatch(r"toc (\d|heading)", style):
        return ""
    if style == "title":
        return blocks.heading(text, 1)
    if named := re.fullmatch(r"heading (\d)", style):
        return blocks.heading(text, int(named[1]))
    level = _property(element, "w:pPr/w:outlineLvl", styles)
    if level.isdecimal() and int(level) < _BODY_OUTLINE_LEVEL:
        return blocks.heading(text, int(level) + 1)
    runs = [run for run in _nearest(element, "w:r") if _run_text(run).strip()]
    if all(_is_on(run, "w:b") for run in runs) and blocks.could_be_heading(text):
        return blocks.heading(text, 2)
    if _property(element, "w:pPr/w:numPr/w:numId", styles) not in ("", "0") or style.startswith("list bullet"):
        return blocks.item(text)
    return blocks.paragraph(text)


def _text(paragraph: _Element) -> str:
    # python-docx's own `text` misses insertions, fields and content controls.
    return "".join(_run_text(run) for run in _nearest(paragraph, "w:r") if not _is_on(run, "w:vanish"))


def _run_text(run: _Element) -> str:
    text = "".join(part.text or "" if part.tag == qn("w:t") else _CHARACTERS.get(part.tag, "") for part in run)
    is_raised = text.isdecimal() and _value(run, "w:rPr/w:vertAlign") == "superscript"
    return text.translate(blocks.SUPERSCRIPTS) if is_raised else text


def _nearest(parent: _Element, *tags: str) -> Iterator[_Element]:
    """The descendants with these tags that are not inside one another."""
    wanted = [qn(tag) for tag in tags]
    for child in parent:
        if child.tag in wanted:
            yield child
        else:
            yield from _nearest(child, *tags)


def _style_name(paragraph: _Element, styles: Styles) -> str:
    return _value(styles.get(_value(paragraph, "w:pPr/w:pStyle")), "w:name").lower()


def _property(paragraph: _Element, path: str, styles: Styles) -> str:
    """The paragraph's own value, or else the one that its style has or inherits."""
    value, style, seen = _value(paragraph, path), _value(paragraph, "w:pPr/w:pStyle"), set()
    while not value and style in styles and style not in seen:
        seen.add(style)
        value, style = _value(styles[style], path), _value(styles[style], "w:basedOn")
    return value


def _is_on(run: _Element, switch: str) -> bool:
    return _value(run, f"w:rPr/{switch}") in ("1", "true", "on")


def _value(element: _Element | None, path: str) -> str:
    """Empty if there is no such element. One without a value is a switch that is on."""
    for tag in path.split("/"):
        element = None if element is None else next(element.iterchildren(qn(tag)), None)
    return "" if element is None else str(element.get(qn("w:val"), "on"))
