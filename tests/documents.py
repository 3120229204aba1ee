"""One small report, and writers that save it as HTML, DOCX and PDF."""

import io
import textwrap
from html import escape

import docx

REPORT = [
    ("h1", "The Orlen Bay Ferry"),
    (
        "p",
        "The Orlen Bay ferry stopped running on Monday after inspectors found a crack in its hull. The ferry "
        "carries about 900 passengers a day between the island and the mainland. Captain Zoë Muñoz called the "
        "decision “painful but right”.",
    ),
    ("h2", "Repairs"),
    (
        "p",
        "Repairs will cost $2.4 million and take about ten weeks. The yard at Tarn has already ordered the steel, "
        "and its welders will work in two shifts until the hull is sound.",
    ),
    ("li", "The hull will be lifted in January."),
    ("li", "Sea trials will follow in February."),
    ("table", [["Item", "Cost"], ["Steel", "900"], ["Labour", "1,500"]]),
    ("h2", "Getting across"),
    ("p", "A replacement bus will run every hour over the northern bridge. The council expects service by March."),
]
MARKDOWN = f"""\
# {REPORT[0][1]}

{REPORT[1][1]}

## Repairs

{REPORT[3][1]}

- The hull will be lifted in January.
- Sea trials will follow in February.

| Item | Cost |
| --- | --- |
| Steel | 900 |
| Labour | 1,500 |

## Getting across

{REPORT[-1][1]}
"""


def html_body():
    def tag(kind, content):
        if kind == "table":
            rows = ("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in content)
            return f"<table>{''.join(rows)}</table>"
        return f"<{kind}>{textwrap.fill(escape(content), 60)}</{kind}>"

    body = "\n".join(tag(*block) for block in REPORT).replace("<li>", "<ul><li>", 1)
    return body.replace("</li>\n<table>", "</li></ul>\n<table>")


def word_document():
    document = docx.Document()
    for kind, content in REPORT:
        if kind == "table":
            table = document.add_table(0, 2)
            for row in content:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
        else:
            document.add_paragraph(content, {"h1": "Heading 1", "h2": "Heading 2", "li": "List Bullet"}.get(kind))
    document.sections[0].header.paragraphs[0].text = "Harbour Board, confidential"
    return document


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def report_pdf(lines_a_page=6):
    """Short pages, so that paragraphs run over their ends."""
    rows = []
    for kind, content in REPORT:
        if kind == "table":
            rows += [(14, 11, "F1", row) for row in content]
        elif kind in ("h1", "h2"):
            rows.append((30, 18 if kind == "h1" else 11, "F2", [content]))
        else:
            lines = textwrap.wrap(f"• {content}" if kind == "li" else content, 50)
            rows += [(14 if at else 24, 11, "F1", [line]) for at, line in enumerate(lines)]
    pages = []
    for start in range(0, len(rows), lines_a_page):
        page, height = [(72, 760, 9, "F1", "Harbour Board annual report")], 720
        for step, size, font, cells in rows[start : start + lines_a_page]:
            height -= step
            page += [(72 + 120 * at, height, size, font, cell) for at, cell in enumerate(cells)]
        pages.append([*page, (280, 40, 9, "F1", f"Page {len(pages) + 1}")])
    return pdf(pages)


def pdf_page(*lines):
    return [(72, 700 - 14 * at, 11, "F1", line) for at, line in enumerate(lines)]


def pdf(pages, trailer="", matrix="1 0 0 1 0 0"):
    """Each page is a list of (x, y, size, font, text), or None for a picture. F2 is bold, and F3 is Courier."""
    encoding = "<</BaseEncoding/WinAnsiEncoding/Differences[129/fi]>>"
    fonts = "".join(
        f"/F{number}<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding{encoding}>>"
        for number, name in enumerate(("Helvetica", "Helvetica-Bold", "Courier"), 1)
    )
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        drawing = "q 600 0 0 700 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q" if page is None else f"{matrix} cm\n"
        for x, y, size, font, text in page or []:
            codes = b"\x81".join(part.encode("cp1252") for part in text.split("ﬁ")).hex()
            drawing += f"BT /{font} {size} Tf {x} {y} Td <{codes}> Tj ET\n"
        box = f"/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{box}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + end).encode("ascii")
