"""Results as text, JSON or HTML."""

from spacy_fusion.errors import OptionError
from spacy_fusion.records import Summary
from spacy_fusion.render.explanation import render_explanations
from spacy_fusion.render.json import render_json
from spacy_fusion.render.page import render_page


def render_explained(summary: Summary, output_format: str) -> str:
    if output_format not in ("text", "json", "html"):
        raise OptionError(f'The format must be "text", "json" or "html", not {output_format!r}.')
    if output_format == "html":
        return render_page([summary])
    return render_json(summary) if output_format == "json" else render_explanations(summary)
