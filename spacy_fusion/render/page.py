"""Explanations as one HTML page that needs no script and no other file."""

from collections.abc import Iterable

from spacy_fusion.records import Summary
from spacy_fusion.render.explanation import explained
from spacy_fusion.render.templating import templates


def render_page(summaries: Iterable[Summary]) -> str:
    return templates().get_template("explanation.html").render(summaries=list(summaries), explained=explained)
