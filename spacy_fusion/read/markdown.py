"""Markdown's marks, hidden without moving any character.

It is known by its content, not by a file's ending, so that a string, a Doc and a file read alike.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from spacy_fusion.words import HIDDEN

# Spans are bounded, so that an unclosed mark costs no more than a line or two.
_SIGNS = re.compile(
    r"(?:^\ufeff?|\r)(?: {0,3}(?:#{1,6} |```|~~~|> |\[[^\]\n]{1,80}\]: )"
    r"|[ :|-]{0,80}(?:-{3} ?:?\||\| ?:?-{3})|---\r?\n\w+: )"
    r"|\]\([^\s)]{1,2000}[ )]|`[^`\n]{1,200}`|(?<![\w*])(\*{1,3}|_{1,3})\w[^*_\n]{0,400}\1(?!\w)|\*\*\w|<!--",
    re.MULTILINE,
)
_LINE_END = re.compile(r"\r\n|\r|\n")
_FRONT_MATTER = re.compile(
    r"\A\ufeff?---[ \t]*[\r\n]+\w[\w-]*:.{0,5000}?[\r\n](?:---|\.\.\.)[ \t]*(?=[\r\n])", re.DOTALL
)
_COMMENT_OR_FOOTNOTE = re.compile(r"<!--.{0,2000}?-->|\[\^\w{1,30}\]:?", re.DOTALL)
_CONTAINER_MARKS = re.compile(r"(?:[\s>]*(?:[-*+]|\d{1,9}[.)])[ \t]+)*")
_QUOTE_MARKS = re.compile(r"(?: {0,3}> ?)+")
_DESTINATION = r"\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])?"
_LINK_END = re.compile(_DESTINATION)
_IMAGE = re.compile(rf"!\[[^\]]*{_DESTINATION} ?")
_CLOSING_HASHES = re.compile(r"(?<=\S)[ \t]+#+[ \t]*(?=[\r\n]|\Z)")
_DUNDER = re.compile(r"[a-z_]+")
_ENDS_AS_PROSE = re.compile(r"\w[.!?][\"'”’)]?\s*\Z")

Edit = tuple[int, int, str]  # a stretch, and what is left of it


def hide_markdown(text: str) -> tuple[str, list[tuple[int, int]]]:
    """`text` with `HIDDEN` over each mark but those of headings and lists, and where its code and tables lie."""
    if not _SIGNS.search(text):
        return text, []
    for pattern in (_FRONT_MATTER, _COMMENT_OR_FOOTNOTE):
        text = pattern.sub(lambda found: re.sub(r"[^\r\n]", HIDDEN, found[0]), text)
    starts = [0, *(found.end() for found in _LINE_END.finditer(text)), len(text)]
    found: dict[str, dict[str, dict[str, list[int]]]] = {}
    tokens = _parser().parse(text.removeprefix("\ufeff"), found)

    listings = [(starts[one["map"][0]], starts[one["map"][1]]) for one in found.get("references", {}).values()]
    edits: list[Edit] = []
    for token in tokens:
        if token.map is None:
            continue
        lines = starts[token.map[0] : token.map[1] + 1]
        start, end = lines[0], lines[-1]
        if token.type in ("fence", "table_open") or (token.type == "code_block" and not _is_prose(token.content)):
            listings.append((start, end))
        elif token.type == "blockquote_open":
            marks = (_QUOTE_MARKS.match(text, *bounds) for bounds in pairwise(lines))
            edits += [(*mark.span(), "") for mark in marks if mark]
        elif token.type == "heading_open" and (hashes := _CLOSING_HASHES.search(text, start, end)):
            edits.append((*hashes.span(), ""))
        elif token.type == "inline" and not (listings and listings[-1][0] <= start < listings[-1][1]):
            edits += _inline_edits(text, start, end, token.children or ())
    return _edited(text, edits), sorted(listings)


@cache
def _parser() -> MarkdownIt:
    # Tags stay text. Without `text_join`, escapes and entities stay tokens of their own.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("text_join")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # no link is followed, or even kept
    parser.parse("*Compiles* the rules now, before threads share them.")
    return parser


def _is_prose(indented: str) -> bool:
    return _ENDS_AS_PROSE.search(indented[-20:]) is not None


def _inline_edits(text: str, start: int, end: int, tokens: Sequence[Token]) -> Iterator[Edit]:
    """Tokens have no offsets, so each is found in the text after the one before."""
    marks = _CONTAINER_MARKS.match(text, start, end)
    cursor = marks.end() if marks else start
    opened: list[int] = []
    for token in tokens:
        if token.type == "image" or (token.type == "link_close" and token.markup != "autolink"):
            if found := (_IMAGE if token.type == "image" else _LINK_END).search(text, cursor, end):
                cursor = found.end()
                yield *found.span(), ""
            continue
        written = _as_written(token)
        if not written or (at := text.find(written, cursor, end)) < 0:
            continue
        cursor = at + len(written)
        if token.type == "text_special":
            yield at, cursor, token.content
        elif token.type.startswith("link"):
            yield at, cursor, ""
        elif token.type == "code_inline" and (closing := text.find(written, cursor, end)) >= 0:
            yield at, cursor, ""
            cursor = closing + len(written)
            yield closing, cursor, ""
        elif token.nesting == 1:
            opened.append(at)
        elif token.nesting == -1 and opened and _is_emphasis(text, opening := opened.pop(), at, written):
            yield opening, opening + len(written), ""
            yield at, cursor, ""


def _as_written(token: Token) -> str:
    if token.type == "text":
        return token.content
    if token.markup == "autolink":
        return "<" if token.nesting == 1 else ">"
    return "[" if token.type == "link_open" else token.markup


def _is_emphasis(text: str, opening: int, closing: int, mark: str) -> bool:
    """Hiding the marks of "2*3*4" or "__init__" would change what the text says."""
    after = closing + len(mark)
    is_inside_a_word = text[opening - 1 : opening].isalnum() or text[after : after + 1].isalnum()
    is_name = mark == "__" and _DUNDER.fullmatch(text, opening + 2, closing) is not None
    return not (is_inside_a_word or is_name)


def _edited(text: str, edits: Sequence[Edit]) -> str:
    parts, done = [], 0
    for start, end, left in sorted(edits):
        if start >= done and len(left) <= end - start:
            parts += [text[done:start], left.ljust(end - start, HIDDEN)]
            done = end
    return "".join([*parts, text[done:]])
