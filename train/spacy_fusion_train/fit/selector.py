"""Training the selector to predict how much of a reference sentence a candidate holds."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from spacy_fusion.errors import InputError
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.select.candidates import Selection
from spacy_fusion.select.features import PAIR_FEATURES, Features, pair_features, sentence_features
from spacy_fusion.select.network import SelectorNetwork
from spacy_fusion.select.pairs import shortlist_pairs
from spacy_fusion.select.trained import TrainedSelector
from spacy_fusion.words import content_stems, stem, words
from spacy_fusion_train.data.corpus import read_articles
from spacy_fusion_train.data.records import Article
from spacy_fusion_train.fit.recipe import Part, Recipe, inference_settings
from spacy_fusion_train.fit.task import Example
from spacy_fusion_train.parallel import parallel_map

_MAX_SENTENCES = 80

Terms = tuple[frozenset[str], frozenset[tuple[str, str]]]


@dataclass(frozen=True)
class Ranked:
    features: Features
    members: NDArray[np.int64]  # [candidates, 2]
    pair_features: NDArray[np.float32]  # [candidates, PAIR_FEATURES]
    values: NDArray[np.float32]  # [candidates], from 0 to 1


class SelectorTask:
    def __init__(self, recipe: Recipe, data_folder: Path, rank: Callable[[Article], Ranked | None]) -> None:
        self._selection = inference_settings(Selection, recipe.inference)
        self._network = SelectorNetwork(recipe.model.dropout)
        self.model: torch.nn.Module = self._network
        self.train: Sequence[Ranked] = prepare_articles(recipe.train, data_folder, rank)
        self.validation: Sequence[Ranked] = prepare_articles(recipe.validation, data_folder, rank)

    def length(self, example: Ranked) -> tuple[int, ...]:
        return (len(example.features.values) // 10,)

    def loss(self, model: torch.nn.Module, batch: Sequence[Ranked], device: torch.device) -> torch.Tensor:
        def joined(arrays: Sequence[NDArray[np.generic]]) -> torch.Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(device)

        starts = np.cumsum([0, *(len(example.features.values) for example in batch[:-1])])
        logits = model(
            [example.features for example in batch],
            joined([example.members + start for example, start in zip(batch, starts, strict=True)]),
            joined([example.pair_features for example in batch]),
        )
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, joined([one.values for one in batch]))

    def export(self, folder: Path) -> None:
        TrainedSelector(self._network, self._selection).save(folder)


def rank_article(article: Article) -> Ranked | None:
    sentences = split_sentences(article.text)[:_MAX_SENTENCES]
    if not sentences or not article.summary:
        return None
    features = sentence_features(sentences)
    # The shortlist must not look at the reference, or being on it would give the answer away.
    pairs = shortlist_pairs([len(sentence.stems) / (5 + sentence.index) for sentence in sentences])
    members = [(index, index) for index in range(len(sentences))] + pairs
    terms = [terms_of(sentence.text) for sentence in sentences]
    references = [terms_of(reference) for reference in article.summary]
    values = [value_of(_joined(terms[first], terms[second]), references) for first, second in members]
    singleton_rows = np.zeros((len(sentences), PAIR_FEATURES), np.float32)
    return Ranked(
        features,
        np.array(members, np.int64),
        np.concatenate([singleton_rows, pair_features(sentences, pairs)]),
        np.array(values, np.float32),
    )


def prepare_articles(
    parts: Sequence[Part], data_folder: Path, prepare: Callable[[Article], Example | None]
) -> list[Example]:
    examples: list[Example] = []
    for part in parts:
        articles = islice(read_articles([data_folder / part.path]), part.limit)
        prepared = list(filter(None, parallel_map(prepare, articles, workers=torch.get_num_threads(), label=part.path)))
        if not prepared:
            raise InputError(f"{part.path} has no article with a summary; check it.")
        examples += prepared * part.repeat
    return examples


def terms_of(text: str) -> Terms:
    return content_stems(text), frozenset(pairwise(map(stem, words(text))))


def _joined(first: Terms, second: Terms) -> Terms:
    return first[0] | second[0], first[1] | second[1]


def value_of(terms: Terms, references: Sequence[Terms]) -> float:
    """The match with the closest reference sentence: a pair gains only if both serve the same one."""
    stems, bigrams = terms
    return max((_f_score(stems, wanted[0]) + _f_score(bigrams, wanted[1])) / 2 for wanted in references)


def _f_score(found: Set[object], wanted: Set[object]) -> float:
    return 2 * len(found & wanted) / (len(wanted) + len(found) or 1)
