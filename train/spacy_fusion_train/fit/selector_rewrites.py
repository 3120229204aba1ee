"""Training a selector further, on what a fuser makes of its best candidates."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from spacy_fusion.engine import Engine
from spacy_fusion.errors import OptionError, describe
from spacy_fusion.jobs import Document, FusionJob
from spacy_fusion.passages import read_document
from spacy_fusion.records import Candidate
from spacy_fusion.select.features import PAIR_FEATURES, pair_features, sentence_features
from spacy_fusion.select.pool import Lengths
from spacy_fusion.select.registry import load_selector
from spacy_fusion.select.trained import TrainedSelector
from spacy_fusion.settings import Settings
from spacy_fusion_train.data.chains import shared_loader
from spacy_fusion_train.data.records import Article
from spacy_fusion_train.fit.recipe import Recipe
from spacy_fusion_train.fit.selector import Ranked, SelectorTask, terms_of, value_of


class Rewriting(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    fuser: str
    candidates: PositiveInt = 6  # of each article; rewriting them is nearly all of the cost


def rewrites_task(recipe: Recipe, data_folder: Path) -> SelectorTask:
    try:
        rewriting = Rewriting.model_validate(recipe.model.config)
    except ValidationError as error:
        raise OptionError(f"The recipe's model.config is not valid ({describe(error)}); mend it.") from error
    base = load_selector(recipe.model.base)
    if not isinstance(base, TrainedSelector):
        raise OptionError("Only a selector from the recipe `selector` trains on rewrites; change model.base.")
    settings = Settings(
        selector=recipe.model.base,
        fuser=rewriting.fuser,
        max_words=Lengths().preferred,
        device=recipe.training.device,
        precision="float32",
    )
    task = SelectorTask(recipe, data_folder, partial(rank_rewrites, settings=settings, count=rewriting.candidates))
    task.model.load_state_dict(base.network.state_dict())
    return task


@torch.inference_mode()
def rank_rewrites(article: Article, settings: Settings, count: int) -> Ranked | None:
    """A pair that does not fuse is left out, as a summary leaves it out."""
    sentences = read_document(Document("0", article.text), shared_loader()).sentences
    if not sentences or not article.summary:
        return None
    best = _best(shared_loader().selector(settings).rank(sentences, expected=3, pairs=True), count)
    jobs = [FusionJob(str(at), tuple(one.text for one in candidate.sentences)) for at, candidate in enumerate(best)]
    references = list(map(terms_of, article.summary))
    members, rows, values = [], [], []
    for candidate, result in zip(best, Engine(settings, shared_loader()).run(jobs), strict=True):
        first, last = (sentences.index(candidate.sentences[at]) for at in (0, -1))
        if first == last or result.sentences[0].method == "fused":
            members.append((first, last))
            rows.append(np.zeros(PAIR_FEATURES) if first == last else pair_features(sentences, [(first, last)])[0])
            values.append(value_of(terms_of(result.text), references))
    return Ranked(
        sentence_features(sentences),
        np.array(members, np.int64),
        np.array(rows, np.float32),
        np.array(values, np.float32),
    )


def _best(candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    """Two singletons for each pair, so that the two kinds stay on one scale."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    pairs = [one for one in ranked if len(one.sentences) > 1][: count // 3]
    return [*pairs, *[one for one in ranked if len(one.sentences) == 1][: count - len(pairs)]]
