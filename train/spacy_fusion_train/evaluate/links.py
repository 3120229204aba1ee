"""Scoring the PoC finder against labelled links. A link is a pair of head words."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import asdict
from itertools import combinations

from tqdm import tqdm

from spacy_fusion.annotate.passage import Passage
from spacy_fusion.annotate.poc.phrases import PRONOUNS, THIRD_PERSON, Phrase
from spacy_fusion.chains import chains_among
from spacy_fusion.errors import InputError
from spacy_fusion.jobs import Document
from spacy_fusion.loader import Loader
from spacy_fusion.passages import read_document, read_excerpt
from spacy_fusion.records import Chain, Mention
from spacy_fusion.words import words
from spacy_fusion_train.data.coreference import ClusteredText, Labelled, PronounChoice
from spacy_fusion_train.data.links import head_of, names_the_same, place_of
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate.bootstrap import estimate, paired_difference
from spacy_fusion_train.evaluate.metrics import Tally

Head = tuple[int, int]  # a sentence, and a character in it
Link = tuple[Head, Head]
Counts = tuple[int, int, int]  # right, found, labelled

_ALL, _BASELINE = "all links", "exact string match"
_PRONOUNS, _SURE = "pronoun links", "sure pronoun links"
# The labellers marked a row's main PoC, not every one, so a link that they lack need not be wrong.
_SURE_AND_LABELLED = "sure, of labelled pronouns"


def score_links(texts: Sequence[Labelled], loader: Loader, seed: int) -> dict[str, dict[str, dict[str, float]]]:
    if not texts:
        raise InputError("There is nothing to evaluate; check the file and --split.")
    counted = [_count(text, loader) for text in tqdm(texts, "Linking", unit=" texts")]
    if len({tuple(counts) for counts in counted}) > 1:
        raise InputError("The input mixes kinds of label; evaluate each kind apart.")
    tallies = {name: _tallies([counts[name] for counts in counted]) for name in counted[0]}
    scores = {name: {key: estimate(rows, seed) for key, rows in metrics.items()} for name, metrics in tallies.items()}
    if _BASELINE in tallies:
        scores["gain on the match"] = {
            key: paired_difference(rows, tallies[_BASELINE][key], seed) for key, rows in tallies[_ALL].items()
        }
    return {name: {key: asdict(figure) for key, figure in figures.items()} for name, figures in scores.items()}


def _tallies(counts: Sequence[Counts]) -> dict[str, list[Tally]]:
    return {
        "precision": [(100 * right, found) for right, found, _ in counts],
        "recall": [(100 * right, labelled) for right, _, labelled in counts],
        "F1": [(200 * right, found + labelled) for right, found, labelled in counts],
    }


def _count(text: Labelled, loader: Loader) -> dict[str, Counts]:
    if isinstance(text, Row) and text.chains is not None:
        return _count_row(text, text.chains, loader)
    if isinstance(text, Row):
        raise InputError(f"The row of {text.article} has no chains to score against; label or remove it.")
    if not isinstance(text, PronounChoice | ClusteredText):
        raise InputError("Links are scored on rows with chains, on GAP or on GUM; name such a file.")
    passage = read_document(Document("0", text.text), loader)
    verdicts, labelled = _judge_gap(text, passage) if isinstance(text, PronounChoice) else _judge_gum(text, passage)
    sure = [is_right for is_right, probability in verdicts if probability >= loader.ranker().thresholds.sure]
    return {
        _PRONOUNS: (sum(is_right for is_right, _ in verdicts), len(verdicts), labelled),
        _SURE: (sum(sure), len(sure), labelled),
    }


def _count_row(row: Row, labelled_chains: Sequence[Chain], loader: Loader) -> dict[str, Counts]:
    passage = read_excerpt(row.sources, None, loader)
    chains = passage.chains(passage.sentences)

    def with_a_pronoun(links: Iterable[Link]) -> set[Link]:
        return {link for link in links if sum(map(is_pronoun, link)) == 1}

    def is_pronoun(head: Head) -> bool:
        word = "".join(words(passage.sentences[head[0]].text[head[1] :])[:1])
        return PRONOUNS.get(word) in THIRD_PERSON

    # A source with no words is not among the sentences, so the labels are numbered afresh.
    labelled_chains = chains_among(labelled_chains, passage.sentences, [int(one.doc) for one in passage.sentences])
    labelled, found = _links(passage, labelled_chains), _links(passage, chains)
    sure = with_a_pronoun(_links(passage, (one for one in chains if one.confidence >= loader.ranker().thresholds.sure)))
    labelled_pronouns = {head for link in labelled for head in link if is_pronoun(head)}
    return {
        _ALL: _overlap(found, labelled),
        _BASELINE: _overlap(_links(passage, _exact_matches(passage.finder.coreference.context.phrases)), labelled),
        _PRONOUNS: _overlap(with_a_pronoun(found), with_a_pronoun(labelled)),
        _SURE: _overlap(sure, with_a_pronoun(labelled)),
        _SURE_AND_LABELLED: _overlap({one for one in sure if labelled_pronouns & set(one)}, with_a_pronoun(labelled)),
    }


def _links(passage: Passage, chains: Iterable[Chain]) -> set[Link]:
    """A chain links its first mention in each sentence."""
    links: set[Link] = set()
    for chain in chains:
        first_mentions = {mention.source: mention for mention in sorted(chain.mentions, reverse=True)}
        links.update(combinations(sorted(head_of(passage, mention) for mention in first_mentions.values()), 2))
    return links


def _exact_matches(phrases: Sequence[Phrase]) -> Iterator[Chain]:
    """The baseline: the finder's own noun phrases and pronouns, chained where they are the same but for case."""
    for text in dict.fromkeys(phrase.text for phrase in phrases):
        yield Chain(tuple(Mention(one.sentence, one.start, one.end) for one in phrases if one.text == text))


def _overlap(found: Set[Link], labelled: Set[Link]) -> Counts:
    return len(found & labelled), len(found), len(labelled)


def _judge_gap(choice: PronounChoice, passage: Passage) -> tuple[list[tuple[bool, float]], int]:
    """Any referent but the right name is wrong. Where neither name is right, only choosing one can be judged."""
    phrases, places = _placed_phrases(passage)
    found = passage.finder.coreference.referent(places.index(choice.pronoun)) if choice.pronoun in places else None
    verdicts = []
    if found is not None:
        index, probability = found
        if choice.right is not None:
            verdicts.append((names_the_same(phrases[index], places[index], choice, choice.right), probability))
        elif any(names_the_same(phrases[index], places[index], choice, name) for name in choice.wrong):
            verdicts.append((False, probability))
    return verdicts, choice.right is not None


def _judge_gum(text: ClusteredText, passage: Passage) -> tuple[list[tuple[bool, float]], int]:
    """Every third-person pronoun, against the cluster of the shortest mention that has its referent's head."""
    phrases, places = _placed_phrases(passage)
    mentions = sorted(
        (end - start, start, end, number) for number, cluster in enumerate(text.clusters) for start, end in cluster
    )
    clusters = [next((number for _, start, end, number in mentions if start <= at < end), None) for at in places]
    verdicts, labelled = [], 0
    named: set[int | None] = set()
    for index, (phrase, cluster) in enumerate(zip(phrases, clusters, strict=True)):
        if phrase.form != "pronoun" and cluster is not None:
            named.add(cluster)
        elif phrase.person in THIRD_PERSON:
            labelled += cluster in named
            if found := passage.finder.coreference.referent(index):
                verdicts.append((cluster is not None and clusters[found[0]] == cluster, found[1]))
    return verdicts, labelled


def _placed_phrases(passage: Passage) -> tuple[list[Phrase], list[int]]:
    """The phrases, and the character of the text at which each one's head starts."""
    phrases = passage.finder.coreference.context.phrases
    return phrases, [place_of(phrase, passage) for phrase in phrases]
