"""Training the cross-encoder to tell the singletons and pairs that a summary used from those that it did not."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import torch
from transformers import BertModel

from spacy_fusion.errors import OptionError
from spacy_fusion.select.candidates import Selection
from spacy_fusion.select.cross_encoder import CrossEncoder, CrossEncoderSelector, Members
from spacy_fusion_train.data.align import Lemmas, align
from spacy_fusion_train.data.records import Article
from spacy_fusion_train.fit.pretrained import load_trainee
from spacy_fusion_train.fit.recipe import Recipe, inference_settings
from spacy_fusion_train.fit.selector import prepare_articles

_PAIRED_SENTENCES = 30


@dataclass(frozen=True)
class Labelled:
    sentences: Sequence[str]
    used: Sequence[tuple[int, ...]]
    unused: Sequence[tuple[int, ...]]


class CrossEncoderTask:
    def __init__(self, recipe: Recipe, data_folder: Path) -> None:
        if recipe.model.lora_rank:
            raise OptionError("The cross-encoder trains every weight; set model.lora_rank to 0.")
        self._selection = inference_settings(Selection, recipe.inference)
        trainee = load_trainee(recipe.model, BertModel, {}, add_pooling_layer=False)
        self._network = CrossEncoder(trainee.model, trainee.tokenizer)
        self.model: torch.nn.Module = self._network
        label = partial(label_article, seed=recipe.seed)
        self.train: Sequence[Labelled] = prepare_articles(recipe.train, data_folder, label)
        self.validation: Sequence[Labelled] = prepare_articles(recipe.validation, data_folder, label)

    def length(self, example: Labelled) -> tuple[int, ...]:
        return ()

    def loss(self, model: torch.nn.Module, batch: Sequence[Labelled], device: torch.device) -> torch.Tensor:
        candidates, articles, labels = [], [], []
        for example in batch:
            groups = [*example.used, *example.unused]
            candidates += [Members.of(example.sentences, places) for places in groups]
            articles += [self._network.read_article(example.sentences)] * len(groups)
            labels += [float(places in example.used) for places in groups]
        logits = model(candidates, torch.stack(articles))
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, torch.tensor(labels, device=device))

    def export(self, folder: Path) -> None:
        CrossEncoderSelector(self._network, self._selection).save(folder)


def label_article(article: Article, seed: int) -> Labelled | None:
    """For each group that was used, one of the same size that shares no sentence with any."""
    sentences = article.sentence_texts()
    lemmas = list(map(Lemmas.of, sentences))
    used = list(dict.fromkeys(tuple(sorted(found)) for line in article.summary if (found := align(line, lemmas))))
    free = sorted(set(range(len(sentences))).difference(*used))
    pools: dict[int, Sequence[tuple[int, ...]]] = {
        1: [(place,) for place in free],
        2: list(combinations((place for place in free if place < _PAIRED_SENTENCES), 2)),
    }
    generator = random.Random(f"{seed} {article.summary}")
    unused = [generator.choice(pools[len(group)]) for group in used if pools[len(group)]]
    return Labelled(sentences, used, unused) if unused else None
