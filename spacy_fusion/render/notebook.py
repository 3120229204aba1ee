"""A page as a notebook's output."""

from spacy_fusion.records import Summary
from spacy_fusion.render.templating import templates
from spacy_fusion.render.text import render_text


def render_frame(summary: Summary, page: str) -> str:
    """A frame keeps the page's styles and ids to itself. Viewers that strip frames still show the text under it."""
    lines = render_text(summary, cite=True, labelled=False).split("\n")
    return templates().get_template("notebook.html").render(summary=summary, page=page, lines=lines)
