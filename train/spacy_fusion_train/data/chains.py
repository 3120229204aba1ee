"""A row's chains: its own where it has them, else those that we find."""

from functools import cache

from spacy_fusion.loader import Loader
from spacy_fusion.passages import read_excerpt
from spacy_fusion.records import Chain
from spacy_fusion_train.data.records import Row

shared_loader = cache(Loader)  # one for each process


def chains_of(row: Row) -> tuple[Chain, ...]:
    passage = read_excerpt(row.sources, row.chains, shared_loader())
    return passage.chains(passage.sentences)
