"""The forms of input that the task takes."""

from collections.abc import Iterable, Mapping

from torch.utils.data import Dataset

from spacy_fusion.errors import InputError
from spacy_fusion.jobs import MAX_FUSED, MIN_FUSED, Job, fusion_job, id_of, merge_job, summary_job
from spacy_fusion.read.sentences import split_sentences


def is_batch(inputs: object) -> bool:
    if hasattr(inputs, "columns"):  # iterating over a table would give its column names
        raise InputError('A data frame is not a batch; pass one of its columns, as in frame["text"].')
    if isinstance(inputs, tuple) and inputs and all(isinstance(item, str) for item in inputs):
        return False  # one fusion
    return isinstance(inputs, Iterable | Dataset) and not isinstance(inputs, str | bytes | Mapping)


def make_job(item: object, position: int, text_field: str) -> Job:
    job_id = id_of(item, position)
    if isinstance(item, list | tuple):
        return fusion_job(item, job_id)
    if isinstance(item, Mapping) and text_field not in item:
        if "documents" in item:
            return merge_job(item["documents"], job_id)
        for field in ("sentences", "sources"):
            if field in item:
                return fusion_job(item[field], job_id, item.get("chains"), item.get("allennlp"))
    return summary_job(item, position, text_field)


def are_lone_sentences(inputs: object) -> bool:
    """Whether a batch looks as if it was meant to be fused."""
    return (
        isinstance(inputs, list)
        and MIN_FUSED <= len(inputs) <= MAX_FUSED
        and all(isinstance(item, str) and len(split_sentences(item)) == 1 for item in inputs)
    )
