"""The article on a web page.

trafilatura says where the article is. The text itself is taken from the page, because on short or plain pages
trafilatura's own output can lose paragraphs, repeat them, or run headings into them.
"""

import re
import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import lxml.html
from lxml.etree import ParserError
from lxml.html import HtmlElement

from spacy_fusion.errors import InputError
from spacy_fusion.read.formats import blocks

with warnings.catch_warnings(action="ignore"):  # about proxies, which matter only for downloading
    import trafilatura

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_PROSE = _HEADINGS | {"p", "li", "dd", "dt", "pre", "table", "blockquote"}
_BLOCKS = _PROSE | {
    *("address", "article", "body", "caption", "center", "details", "div", "dl", "fieldset", "figure", "form"),
    *("header", "hgroup", "hr", "main", "ol", "section", "summary", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
}
_NEVER_TEXT = frozenset({
    *("aside", "audio", "button", "canvas", "del", "dialog", "figcaption", "footer", "iframe", "label", "menu", "nav"),
    *("noscript", "object", "rt", "script", "select", "style", "svg", "template", "textarea", "title", "video"),
})  # fmt: skip
_FURNITURE_ROLES = frozenset(
    {"alertdialog", "banner", "complementary", "contentinfo", "dialog", "navigation", "search"}
)
_FURNITURE_NAME = re.compile(
    r"(?<![a-z])(?:ads?|advert\w*|breadcrumbs?|byline|comments?|consent|cookies?|disqus|footer|menu|nav|navbar"
    r"|navigation|newsletter|promo|related(?!.work)|share|sharing|sidebar|subscribe|toc)(?![a-z])"
)
_SURE_NAME = re.compile(r"(?<!\S)(?:comments?[-_]?(?:area|list|section|s)|cookie[-_]\w+|footer|sidebar)(?!\S)")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
# Characters that lxml parses and then refuses to move, as they are or by number.
_UNFIT = re.compile(
    r"(?i)[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)|x0*(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]));?"
)
_SHORT = 40  # letters; a shorter block may match other text by chance


@dataclass(frozen=True)
class _Block:
    element: HtmlElement
    markdown: str
    is_links: bool = False


def html_text(markup: str, name: str, limit: int) -> str:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers show what follows these end tags, and lxml would drop it.
    markup = re.sub(r"(?i)</(?:body|html)\s*>", "", markup)
    try:
        page = lxml.html.document_fromstring(_UNFIT.sub(" ", markup).encode(), parser)
        _drop_furniture(page)
        blocks.refuse_if_far_over(len(_flowed(page.text_content())), name, limit)
        found = list(_blocks(page))
    except ParserError:  # nothing but comments
        found = []
    except RecursionError as error:
        raise InputError(f"{name} nests its tags too deeply to be read; save the page as text.") from error
    if not found:
        raise InputError(
            f"{name} has no article; if scripts write it, save the page from a browser once it has loaded."
        )
    return blocks.joined(block.markdown for block in _article(page, found))


def _drop_furniture(page: HtmlElement) -> None:
    for element in list(page.iterdescendants()):
        is_hidden = "hidden" in element.attrib or _HIDING_STYLE.search(element.get("style", ""))
        is_furniture = element.tag in _NEVER_TEXT or element.get("role") in _FURNITURE_ROLES or is_hidden
        # An end tag that is missing can leave the whole article inside a menu.
        if is_furniture and element.tag != "body" and element.find(".//main") is None:
            element.drop_tree()
    length = len(_letters(page.text_content()))
    for element in list(page.iterdescendants(*_BLOCKS - _HEADINGS - {"body", "main"})):
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        if not _FURNITURE_NAME.search(names) or element.xpath(".//h1|.//main"):
            continue
        # A wrapper such as "with-sidebar" holds most of the page. So may the comments under a short article.
        if _SURE_NAME.search(names) or len(_letters(element.text_content())) < length / 2:
            element.drop_tree()


def _blocks(element: HtmlElement) -> Iterator[_Block]:
    rows = _rows(element) if element.tag == "table" else []
    if element.tag in _HEADINGS and element.find(".//p") is None:
        found = [_Block(element, blocks.heading(_inline(element).strip(" ¶#"), int(element.tag[1])))]
    elif element.tag == "pre":
        text = element.text_content()
        is_whole_page = len(text) > 200 and text.strip() == element.getroottree().getroot().text_content().strip()
        found = [_Block(element, text.strip() if is_whole_page else blocks.code(text))]
    elif blocks.is_data(rows) and not element.xpath(".//table|.//h1|.//h2|.//td[count(p) > 1]"):
        found = [_Block(element, blocks.table(rows))]
    else:
        found = list(_mixed(element))
    return (block for block in found if block.markdown)


def _mixed(element: HtmlElement) -> Iterator[_Block]:
    """Runs of loose text, and the blocks between them."""
    is_item = element.tag == "li" or (element.tag == "p" and element.getparent().tag == "li")

    def run() -> _Block:
        text = "".join(pieces)
        is_links = linked > 0.7 * len(_letters(text)) and not blocks.ends_sentence(text)
        return _Block(element, blocks.item(text) if is_item else blocks.paragraph(text), is_links)

    pieces, linked = [_flowed(element.text)], 0
    for child in element:
        if child.tag in _BLOCKS or next(child.iterdescendants(*_BLOCKS), None) is not None:
            yield run()
            yield from _blocks(child)
            pieces, linked = [], 0
        else:
            pieces.append(_inline(child))
            linked += sum(len(_letters(link.text_content())) for link in child.iter("a") if link.get("href"))
        pieces.append(_flowed(child.tail))
    yield run()


def _inline(element: HtmlElement) -> str:
    text = _flowed(element.text) + "".join(_inline(child) + _flowed(child.tail) for child in element)
    if element.tag == "sup" and text.isdecimal():  # or 10<sup>6</sup> would read 106
        return text.translate(blocks.SUPERSCRIPTS)
    if element.tag == "q":
        return f"“{text}”"
    return text + "\n" if element.tag == "br" or element.tag in _BLOCKS else text


def _rows(table: HtmlElement) -> list[list[str]]:
    return [[_inline(cell) for cell in row.iterchildren("td", "th")] for row in table.iter("tr")]


def _article(page: HtmlElement, found: Sequence[_Block]) -> list[_Block]:
    extracted = trafilatura.bare_extraction(deepcopy(page), include_comments=False)
    kept = _letters("".join(extracted.body.itertext())) if isinstance(extracted, trafilatura.settings.Document) else ""
    candidates = [block for block in found if not block.is_links] or list(found)
    chosen, cursor = set(), 0
    for block in candidates:
        letters = _letters(block.markdown)
        at = kept.find(letters, cursor, cursor + 2 * _SHORT if len(letters) < _SHORT else None)
        if at >= 0:
            cursor = at + len(letters)
        if at >= 0 or (len(letters) >= _SHORT and letters in kept):
            chosen.add(block)
    core = [block.element for block in chosen if len(_letters(block.markdown)) >= _SHORT]
    if not core:
        return candidates
    inside = set(_container(core).iter())
    return [
        block
        for block in candidates
        if block.element.tag == "h1"
        or (block.element in inside and (block in chosen or block.element.tag in _PROSE))
        or (block in chosen and block.element.tag in _HEADINGS)
    ]


def _container(elements: Sequence[HtmlElement]) -> HtmlElement:
    """The innermost element around them all, or the article that it is a part of."""
    shared = set.intersection(*({element, *element.iterancestors()} for element in elements))
    around = [one for one in (elements[0], *elements[0].iterancestors()) if one in shared]
    marked = [one for one in around if one.tag in ("article", "main")]
    return (marked or [one for one in around if one.tag not in _PROSE | {"section", "ul", "ol", "dl"}])[0]


def _flowed(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")


def _letters(text: str) -> str:
    """What is the same however the text was spaced and marked up."""
    return re.sub(r"[\W\d_]+", "", text)
