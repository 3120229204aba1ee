"""The forms of input that the task takes."""

import os
from collections.abc import Iterable, Mapping

from torch.utils.data import Dataset

from spacy_fusion.errors import InputError
from spacy_fusion.jobs import MAX_FUSED, MIN_FUSED, Job, document_job, fusion_job, id_of
from spacy_fusion.read.inputs import one_document
from spacy_fusion.read.sentences import split_sentences


def is_batch(inputs: object) -> bool:
    if hasattr(inputs, "columns"):  # iterating over a table would give its column names
        raise InputError('A data frame is not a batch; pass one of its columns, as in frame["text"].')
    if isinstance(inputs, tuple) and inputs and all(isinstance(item, str) for item in inputs):
        return False  # one fusion
    return isinstance(inputs, Iterable | Dataset) and not isinstance(inputs, str | bytes | Mapping)


def make_job(item: object, position: int, text_field: str, limit: int) -> Job:
    if isinstance(item, os.PathLike):
        return document_job(one_document(item, limit), position)
    job_id = id_of(item, position)
    if isinstance(item, list | tuple):
        return fusion_job(item, job_id)
    if isinstance(item, Mapping) and text_field not in item and "documents" not in item:
        for field in ("sentences", "sources"):
            if field in item:
                return fusion_job(item[field], job_id, item.get("chains"), item.get("allennlp"))
    return document_job(item, position, text_field)


def are_lone_sentences(inputs: object) -> bool:
    """Whether a batch looks as if it was meant to be fused."""
    return (
        isinstance(inputs, list)
        and MIN_FUSED <= len(inputs) <= MAX_FUSED
        and all(isinstance(item, str) and len(split_sentences(item)) == 1 for item in inputs)
    )
