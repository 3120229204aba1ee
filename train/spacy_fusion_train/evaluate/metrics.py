"""What is measured of one output."""

from collections.abc import Callable, Sequence

from spacy_fusion.records import Summary
from spacy_fusion.scoring import rouge
from spacy_fusion.words import STOP_WORDS, content_stems, count_words, words
from spacy_fusion_train.data.align import Lemmas, align
from spacy_fusion_train.data.records import Row

# A total and the count that it is averaged over: 1 for a figure per row, more for one per sentence.
Tally = tuple[float, int]
# For each output, the probability that it is faithful to its row.
Judge = Callable[[Sequence[Row], Sequence[str]], Sequence[float]]


def sources_drawn_on(sentence: str, sources: Sequence[str]) -> int:
    """How many sources give the sentence two content words that no other has."""
    used = set(words(sentence)) - STOP_WORDS
    vocabularies = [set(words(source)) for source in sources]
    return sum(
        len((own & used).difference(*vocabularies[:index], *vocabularies[index + 1 :])) >= 2
        for index, own in enumerate(vocabularies)
    )


def is_fused_by_words(sentence: str, sources: Sequence[str]) -> bool:
    """The rule that both papers state: two content words from each of two or more sources alone."""
    return sources_drawn_on(sentence, sources) == len(sources) > 1


def is_fused_by_alignment(sentence: str, sources: Sequence[str]) -> bool:
    """The rule behind Lebanoff et al.'s figures: the miner finds two sources for the sentence."""
    return len(align(sentence, [Lemmas.of(source) for source in sources])) == 2


def measure_rouge(output: Sequence[str], reference: Sequence[str]) -> dict[str, Tally]:
    return {kind.removesuffix("sum"): (100 * score, 1) for kind, score in rouge(output, reference).items()}


def measure_text(output: Sequence[str], reference: Sequence[str]) -> dict[str, Tally]:
    return measure_rouge(output, reference) | {"words": (sum(map(count_words, output)), 1)}


def measure_fusion(result: Summary, sources: Sequence[str], target: str) -> dict[str, Tally]:
    """A fallback is scored as the text that it is, and is never a fusion."""
    is_one_rewrite = len(result.sentences) == 1 and result.sentences[0].method != "verbatim"
    return measure_text([result.text], [target]) | {
        "fused_words": (100 * (is_one_rewrite and is_fused_by_words(result.text, sources)), 1),
        "fused_aligned": (100 * (is_one_rewrite and is_fused_by_alignment(result.text, sources)), 1),
        "fallback": (100 * any(sentence.fallback for sentence in result.sentences), 1),
    }


def measure_union(sentences: Sequence[str], sources: Sequence[str], target: str) -> dict[str, Tally]:
    """For the style `complete`. Words kept are those that the target shares with the sources."""
    text = " ".join(sentences)
    wanted = content_stems(target) & content_stems(" ".join(sources))
    return {
        "one_sentence": (100 * (len(sentences) == 1), 1),
        "words_kept": (100 * len(wanted & content_stems(text)), len(wanted)),
        "length_of_target": (100 * count_words(text), count_words(target)),
    }


def joined_with_and(sources: Sequence[str]) -> str:
    return " and ".join([*(source.strip().removesuffix(".") for source in sources[:-1]), sources[-1]])


def measure_summary(result: Summary, reference: Sequence[str]) -> dict[str, Tally]:
    """Rates are shares of the summary's sentences, each judged against the sources that it cites."""
    cited = [(sentence.text, [source.text for source in sentence.sources]) for sentence in result.sentences]
    counts = {
        "fused_method": sum(sentence.method == "fused" for sentence in result.sentences),
        "fused_words": sum(is_fused_by_words(*sentence) for sentence in cited),
        "fused_aligned": sum(is_fused_by_alignment(*sentence) for sentence in cited),
        "fallback": sum(sentence.fallback is not None for sentence in result.sentences),
    }
    rates = {name: (100.0 * count, len(cited)) for name, count in counts.items()}
    return measure_text([text for text, _ in cited], reference) | rates


def first_words(sentences: Sequence[str], count: int) -> list[str]:
    lead = []
    for sentence in sentences:
        if count <= 0:
            break
        lead.append(" ".join(sentence.split()[:count]))
        count -= count_words(sentence)
    return lead
