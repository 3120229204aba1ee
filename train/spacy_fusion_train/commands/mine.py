"""`mine`, `sift` and `split`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.files import replacing_file
from spacy_fusion.terminal import say
from spacy_fusion_train.commands.shared import (
    Exclude,
    Inputs,
    SummaryField,
    TextField,
    Tokenised,
    prepare_outputs,
    require_train_extra,
)


def mine(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The JSONL file of rows to write.")],
    held_out: Annotated[Path | None, Option(help="Write some articles' rows here instead.")] = None,
    held_out_share: Annotated[float, Option(min=0, max=1, help="The share of articles to hold out.")] = 0.1,
    max_sources: Annotated[int | None, Option(min=1, max=4, help="For a row. [default: 2; 3 for clusters]")] = None,
    min_sources: Annotated[int | None, Option(min=1, max=4, help="For a row. [default: 1; 2 for clusters]")] = None,
    text_field: TextField = None,
    summary_field: SummaryField = None,
    split: Annotated[str, Option(help="The split of a Hugging Face data set.")] = "train",
    tokenised: Tokenised = False,
    exclude: Exclude = None,
    workers: Annotated[int | None, Option(min=1, help="Processes to use. [default: one a core]")] = None,
    chains: Annotated[bool, Option("--chains", help="Store the chains of each row, to speed up `fit`.")] = False,
) -> None:
    """Align summary sentences to the sentences that they were written from."""
    if min_sources and max_sources and min_sources > max_sources:
        raise OptionError("--min-sources is above --max-sources; lower it.")
    require_train_extra()
    from spacy_fusion_train.data.corpus import Layout, read_corpus, without_overlap
    from spacy_fusion_train.data.mine import mine as mine_corpus

    prepare_outputs([*inputs, *(exclude or [])], [output, held_out])
    examples = read_corpus(inputs, Layout(text_field, summary_field, split, tokenised))
    counts = mine_corpus(
        without_overlap(examples, exclude or []),
        output,
        held_out=held_out,
        held_out_share=held_out_share,
        max_sources=max_sources,
        min_sources=min_sources,
        find_chains=chains,
        workers=workers,
    )
    by_size = ", ".join(f"{count:,} from {size}" for size, count in sorted(counts.items()))
    say(f"Wrote {counts.total():,} rows; by source sentences, {by_size}.")


def sift(
    rows: Annotated[list[Path], Argument(help="Rows of sources and a target (JSONL or TSV), as `mine` writes them.")],
    output: Annotated[Path, Option("--output", "-o", help="The JSONL file of rows to write.")],
    max_novel_words: Annotated[int, Option(min=0, help="Pass over targets with more new content words.")] = 0,
    workers: Annotated[int | None, Option(min=1, help="Processes to use. [default: one a core]")] = None,
) -> None:
    """Keep the rows whose target draws on every source and passes the checks."""
    require_train_extra()
    from spacy_fusion_train.data.corpus import read_rows
    from spacy_fusion_train.data.sift import sift as sift_rows

    prepare_outputs(rows, [output])
    given = list(read_rows(rows))
    say(f"Kept {sift_rows(given, output, max_novel_words=max_novel_words, workers=workers):,} of {len(given):,} rows.")


def split(
    rows: Annotated[list[Path], Argument(help="Rows of sources and a target (JSONL or TSV), as `mine` writes them.")],
    output: Annotated[Path, Option("--output", "-o", help="The JSONL file of rows to write.")],
    limit: Annotated[int | None, Option(min=1, help="Read only this many rows.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes to use. [default: one a core]")] = None,
) -> None:
    """Split source sentences in two by their parse, as rows that teach a fuser to rejoin them."""
    require_train_extra()
    from spacy_fusion_train.data.corpus import read_rows
    from spacy_fusion_train.data.split import split_rows

    prepare_outputs(rows, [output])
    made = dict.fromkeys(split_rows(islice(read_rows(rows), limit), workers=workers))
    if not made:
        raise InputError("No source could be split; add rows whose sentences have two clauses.")
    with replacing_file(output) as partial_path:
        partial_path.write_text("".join(f"{row.to_json()}\n" for row in made), encoding="utf-8")
    say(f"Wrote {len(made):,} rows.")
