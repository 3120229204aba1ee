"""A PDF's lines, put back together as paragraphs, headings, lists, tables and code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from statistics import median
from typing import IO

from spacy_fusion.read.formats import blocks
from spacy_fusion.read.formats.hyphens import LineJoiner
from spacy_fusion.read.formats.pdf_lines import Line, read_lines

_BULLET = re.compile(r"(?:[•‣◦▪■●○·\x7f\uf0a7\uf0b7]\s*|[-–*]\s+)(?=\S)")
_NUMBERED = re.compile(r"(?:\d{1,2}[.)]|\([a-z\d]\))\s+(?=\S)")
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?\W*")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*[\divx]+$")
_MARGIN = 0.08  # of the page's height
_SIZE_STEP = 1.08  # sizes closer than this are one size


def pdf_text(file: IO[bytes], name: str, limit: int) -> str:
    pages = read_lines(file, name, limit)
    layout = _Layout(pages)
    furniture = layout.furniture(pages)
    lines = [line for line in chain(*pages) if line not in furniture and not _CONTENTS_ENTRY.search(line.text)]
    joiner = LineJoiner([line.text for line in lines])
    paragraphs = layout.paragraphs(lines)
    sizes = sorted({round(group[0].size) for _, group in paragraphs if layout.is_large(group[0])}, reverse=True)

    def markdown(kind: str, group: list[Line]) -> str:
        if kind == "table":
            return blocks.table(line.cells for line in group)
        if kind == "code":
            return blocks.code("\n".join(line.text for line in group))
        text, first = joiner.join([line.text for line in group]), group[0]
        if layout.is_large(first) and len(group) <= 3 and (len(group) == 1 or not text.endswith(".")):
            return blocks.heading(text, sizes.index(round(first.size)) + 1)
        if layout.is_bold(first) and not layout.is_small(first) and blocks.could_be_heading(text):
            return blocks.heading(text, len(sizes) + 1)
        mark = _BULLET.match(text) or _NUMBERED.match(text)
        return blocks.item(text[mark.end() :]) if mark else text

    return blocks.joined(markdown(kind, group) for kind, group in paragraphs)


class _Layout:
    """What is usual in one document, against which a line stands out."""

    def __init__(self, pages: Sequence[Sequence[Line]]) -> None:
        lines = list(chain(*pages))
        styles: Counter[tuple[float, bool, bool]] = Counter()
        # For each size and left edge, the right edges of the lines: a column is as wide as its long lines.
        self._rights: dict[tuple[int, int], list[float]] = defaultdict(list)
        for line in lines:
            styles[line.size, line.is_bold, line.is_fixed_width] += len(line.text)
            self._rights[_column(line)].append(line.right)
        for rights in self._rights.values():
            rights.sort()
        self._size, self._is_all_bold, self._is_typewritten = styles.most_common(1)[0][0]
        # Justified lines end together, which shows them to be full even in a column narrower than the usual one.
        pairs = (pair for pair in pairwise(lines) if abs(pair[0].right - pair[1].right) < 0.5)
        self._justified = {line for pair in pairs for line in pair if len(line.text) > 20}
        self._length = median(len(line.text) for line in lines for _ in line.text.split())
        steps = [
            (line.baseline - following.baseline) / line.size
            for line, following in pairwise(lines)
            if following.text[0].islower() and 0 < line.baseline - following.baseline < 3 * line.size
        ]
        self._leading = median(steps) if steps else 1.2

    def is_large(self, line: Line) -> bool:
        return line.size > _SIZE_STEP * self._size

    def is_small(self, line: Line) -> bool:
        return line.size * _SIZE_STEP < self._size

    def is_bold(self, line: Line) -> bool:
        return line.is_bold and not self._is_all_bold

    def furniture(self, pages: Sequence[Sequence[Line]]) -> set[Line]:
        """Page numbers, and running headers and footers."""
        outer = [line for lines in pages for line in self._outer(lines)]
        repeats = Counter(map(_running_key, outer))
        enough = 2 if len(pages) <= 4 else 3
        found = {line for line in outer if repeats[_running_key(line)] >= enough or _PAGE_NUMBER.fullmatch(line.text)}
        if len(pages) == 1:  # nothing can repeat, so small type has to tell
            found.update(line for line in outer if self.is_small(line) and _edge_distance(line) < _MARGIN)
        # The header of a short chapter is not repeated, but it stands where the others do.
        heights = Counter(round(line.baseline) for line in found)
        return found | {line for line in outer if heights[round(line.baseline)] >= max(3, len(pages) / 3)}

    def _outer(self, lines: Sequence[Line]) -> Iterator[Line]:
        """The lines at a page's top and foot that lie in the margin or stand apart from the rest."""
        downward = sorted(lines, key=lambda line: -line.baseline)
        for side in (downward, downward[::-1]):
            for at, line in enumerate(side[:3]):
                inner = next((one for one in side[at:] if abs(one.baseline - line.baseline) > 1), None)
                is_apart = inner is None or abs(inner.baseline - line.baseline) > 1.5 * self._leading * self._size
                height = _edge_distance(line)
                if self.is_large(line):
                    break
                if height < _MARGIN and (is_apart or self._is_label(line)):
                    yield line
                    continue
                if height < 2.5 * _MARGIN and is_apart and self._is_label(line) and not self.is_bold(line):
                    yield line
                break

    def _is_label(self, line: Line) -> bool:
        """Whether it is unlike a line of the body's prose."""
        is_prose = blocks.ends_sentence(line.text) or len(line.text) > 0.8 * self._length
        return self.is_small(line) or len(line.cells) > 1 or not is_prose

    def paragraphs(self, lines: Sequence[Line]) -> list[tuple[str, list[Line]]]:
        """Groups of lines, each a "table", "code" or "prose"."""
        groups: list[tuple[str, list[Line]]] = []
        body: list[Line] = []  # the last paragraph in the body's type, which footnotes may interrupt
        latest: list[Line] = []  # the one that the line before went into
        for kind, run in groupby(lines, self._kind):
            members = list(run)
            if kind != "prose" and len(members) > 1:
                groups.append((kind, members))
                body, latest = [], []
                continue
            for line in members:
                is_resumed = body and body[-1].page < line.page and not blocks.ends_sentence(body[-1].text)
                if is_resumed and self._continues(body, line):
                    body.append(line)
                    latest = body
                elif latest and self._continues(latest, line):
                    latest.append(line)
                else:
                    latest = [line]
                    groups.append(("prose", latest))
                    body = body if self.is_small(line) else latest
        return groups

    def _kind(self, line: Line) -> str:
        if line.is_fixed_width and not self._is_typewritten:
            return "code"
        is_marked = len(line.cells) == 2 and len(line.cells[0]) <= 4 and len(line.cells[1].split()) > 3
        return "table" if len(line.cells) > 1 and not is_marked and not self.is_large(line) else "prose"

    def _continues(self, paragraph: Sequence[Line], line: Line) -> bool:
        last = paragraph[-1]
        has_ended = blocks.ends_sentence(last.text) or last.text.endswith(":")
        step = (last.baseline - line.baseline) / last.size if last.page == line.page else 0
        fullness = self._fullness(last)
        if max(last.size, line.size) > _SIZE_STEP * min(last.size, line.size):
            # Code inside a sentence is often set smaller.
            is_next = 0 < step < 1.2 * self._leading and not has_ended and fullness > 0.6
            return is_next and last.is_fixed_width != line.is_fixed_width
        is_item = bool(_BULLET.match(paragraph[0].text) or _NUMBERED.match(paragraph[0].text))
        if _BULLET.match(line.text) or _NUMBERED.match(line.text):
            # Unless a dash or a figure just happens to start a line in mid-sentence.
            return line.text[0] in "-–(0123456789" and not has_ended and not is_item and fullness > 0.85
        if line.text[0].islower() and not has_ended and fullness > 0.7:
            return True
        if step > 1.2 * self._leading or all(one.is_bold for one in paragraph) != line.is_bold:
            return False
        if self.is_large(last):
            return step > 0
        shift = (line.left - last.left) / line.size
        # A paragraph's first line may be indented, and so may an item's later ones.
        is_shifted = 0.7 < (-shift if is_item else shift) < 6 and (len(paragraph) > 1 or not is_item)
        if is_shifted and (has_ended or (len(paragraph) > 1 and not line.text[0].islower())):
            return False
        if line.text[0].islower():
            return True
        # A line that had room for the next word was ended by the writer.
        next_word = (line.right - line.left) * (len(line.text.split()[0]) + 1) / len(line.text)
        return self._fullness(last, next_word) > (0.93 if has_ended else 0.75)

    def _fullness(self, line: Line, added: float = 0.0) -> float:
        if line in self._justified:
            return 1.0
        size, edge = _column(line)
        columns = (self._rights.get((size, near)) for near in (edge - 1, edge, edge + 1))
        right = max(rights[int(0.8 * len(rights))] for rights in columns if rights)
        return (line.right + added - line.left) / max(right - line.left, 1.0)


def _column(line: Line) -> tuple[int, int]:
    return round(line.size), int(line.left // 40)


def _edge_distance(line: Line) -> float:
    return min(line.baseline, line.page_height - line.baseline) / line.page_height


def _running_key(line: Line) -> tuple[str, bool]:
    return re.sub(r"[\d\s]+", "", line.text), line.baseline > line.page_height / 2
