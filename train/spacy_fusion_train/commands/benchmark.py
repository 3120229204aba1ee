"""`benchmark`: time and memory."""

import json
from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import Format
from spacy_fusion.errors import FusionError, InputError, OptionError
from spacy_fusion.words import count_words
from spacy_fusion_train.commands.shared import Seed, load_judge, prepare_outputs, require_train_extra, sampled


class System(StrEnum):
    OURS = "ours"
    CTRANSLATE2 = "ctranslate2"
    NO_REWRITE = "no-rewrite"
    TEXTRANK = "textrank"
    LEXRANK = "lexrank"
    LEAD = "lead"
    FLOAT32 = "float32"
    TRANSFORMERS = "transformers"


def benchmark(
    articles: Annotated[Path, Argument(help="A file of articles, as for `mine`.")],
    against: Annotated[str, Option(help="A model that summarizes whole documents.")] = "facebook/bart-large-cnn",
    length: Annotated[int | None, Option(min=1, help="Use the articles closest to this many words.")] = None,
    count: Annotated[int, Option(min=1, help="How many articles; drawn at random, unless by --length.")] = 8,
    growth: Annotated[
        list[int] | None, Option(min=1, help="Instead, time one document of this many words. Repeatable.")
    ] = None,
    query: Annotated[str, Option(help="With --growth, the query that is also timed.")] = "damage from storms",
    stream: Annotated[int | None, Option(min=1, help="Instead, follow our memory over this many articles.")] = None,
    sentences: Annotated[int, Option(min=1, help="With --stream, the sentences in each summary.")] = 3,
    systems: Annotated[list[System] | None, Option("--system", help="Only this one. Repeatable.")] = None,
    singles: Annotated[int, Option(min=1, help="How many of the articles to time one at a time, too.")] = 8,
    threads: Annotated[int | None, Option(min=1, help="For every system. [default: as torch chooses]")] = None,
    judge: Annotated[bool, Option("--judge", help="Have bart-large-mnli judge our rewrites.")] = False,
    seed: Seed = 0,
    plot: Annotated[Path | None, Option(help="Draw quality against speed here, as .png, .svg or .pdf.")] = None,
    output_format: Annotated[Format, Option("--format")] = Format.TEXT,
) -> None:
    """Measure ROUGE, time and peak memory beside other summarizers, each in a process of its own."""
    require_train_extra()
    from spacy_fusion_train.benchmark.scaling import memory_over, scaling
    from spacy_fusion_train.data.corpus import read_articles

    _check_plot(plot)
    prepare_outputs([articles], [plot])
    if not (found := list(read_articles([articles]))):
        raise InputError(f"{articles} has no articles; check it.")
    if growth or stream:
        texts = [article.text for article in found]
        for line in memory_over(texts, stream, sentences) if stream else scaling(texts, growth or [], query):
            print(line, flush=True)
        return

    import torch

    from spacy_fusion_train.benchmark.race import Race
    from spacy_fusion_train.benchmark.render import draw_race, render_race

    if length is not None:
        found = sorted(found, key=lambda article: abs(count_words(article.text) - length))[:count]
    race = Race(sampled(found, count, seed), against, threads or torch.get_num_threads(), singles, seed)
    report = race.report([one.value for one in systems or System], partial(load_judge, "cpu") if judge else None)
    print(json.dumps(report) if output_format is Format.JSON else render_race(report))
    if plot is not None:
        draw_race(report, plot)


def _check_plot(plot: Path | None) -> None:
    if plot is not None and plot.suffix not in (".png", ".svg", ".pdf"):
        raise OptionError(f"Cannot draw {plot}; name a .png, .svg or .pdf file.")
    if plot is not None and find_spec("matplotlib") is None:
        raise FusionError("--plot needs matplotlib; run `pip install '.[benchmark]'` in spacy-fusion's folder.")
