"""A row's chains and event graph: from its own labels where it has them, else from our analysis."""

from functools import cache

from spacy_fusion.allennlp import read_allennlp
from spacy_fusion.graph import EventGraph
from spacy_fusion.group import Group
from spacy_fusion.jobs import FusionJob
from spacy_fusion.loader import Loader
from spacy_fusion.passages import read_excerpt
from spacy_fusion.records import Chain
from spacy_fusion_train.data.records import Row

shared_loader = cache(Loader)  # one for each process


def job_of(row: Row, job_id: str = "0") -> FusionJob:
    events, clusters = read_allennlp(row.allennlp, row.sources)
    return FusionJob(job_id, row.sources, clusters if row.chains is None else row.chains, events)


def group_of(row: Row) -> Group:
    job = job_of(row)
    passage = read_excerpt(job.sentences, job.chains, shared_loader(), job.events)
    return Group(passage, passage.sentences)


def chains_of(row: Row) -> tuple[Chain, ...]:
    return group_of(row).chains


def graph_of(row: Row) -> EventGraph:
    return group_of(row).graph
