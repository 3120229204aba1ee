"""The options that more than one command takes."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class PageFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    HTML = "html"


class Style(StrEnum):
    CONCISE = "concise"
    COMPLETE = "complete"


class Precision(StrEnum):
    AUTO = "auto"
    FLOAT32 = "float32"
    FLOAT16 = "float16"


PrecisionName = Annotated[Precision, Option(help="auto is int8 on a CPU and float16 on CUDA.")]
StyleName = Annotated[Style, Option(help="concise keeps the gist of each source; complete keeps every fact.")]
FuserName = Annotated[
    str, Option("--fuser", metavar="NAME|DIR", help="default, trans-linking, event-graph, concat, random, or a folder.")
]
Sentences = Annotated[list[str] | None, Argument(help="Two to four sentences, each in quotes.")]
Rows = Annotated[Path | None, Option("--input", help='JSONL of {"sources": [...]} rows; - is stdin.')]
Alpha = Annotated[float, Option(help="Above 0, the papers' fusers use faithful beam search with this weight.")]
NoCheck = Annotated[bool, Option("--no-check", help="Keep a rewrite even if it may have changed a fact.")]
Cite = Annotated[bool, Option("--cite", help="In text, show each sentence's sources under it.")]
OutputFormat = Annotated[Format, Option("--format", help="json gives one result a line, with citations.")]
Device = Annotated[str, Option(help="cpu, auto, or any torch device.")]
BatchSize = Annotated[int, Option(min=1, help="The most rows to process at a time.")]
Output = Annotated[Path | None, Option("--output", "-o", help="Write here instead of to stdout.")]
ResultFormat = Annotated[
    PageFormat, Option("--format", help="json gives one result a line, with citations; html, the evidence page.")
]
Resume = Annotated[bool, Option("--resume", help="Finish the run into --output that was stopped.")]
MaxSentences = Annotated[int | None, Option("--sentences", min=1, help="The most sentences. [default: 3]")]
MaxWords = Annotated[int | None, Option("--words", min=1, help="The most words.")]
Ratio = Annotated[float | None, Option(help="The most words, as a share of the text's.")]
Query = Annotated[str | None, Option(metavar="WORDS", help="Summarize only what bears on these words.")]
NoRewrite = Annotated[bool, Option("--no-rewrite", help="Give source sentences verbatim.")]
TextField = Annotated[str, Option(metavar="NAME", help="The JSON field or CSV column that holds a row's text.")]
SelectorName = Annotated[str, Option("--selector", metavar="NAME|DIR", help="default, lead, or a trained folder.")]
MaxCharacters = Annotated[int, Option(min=1, help="Refuse a longer document.")]
IncludeText = Annotated[bool, Option("--include-text", help="In json, add the texts that the offsets index.")]
Explain = Annotated[bool, Option("--explain", help="Add what the command `explain` shows.")]
