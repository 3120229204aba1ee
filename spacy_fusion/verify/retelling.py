"""What the fusion of two wordings of one fact must do to be better than the first of them."""

from collections.abc import Sequence
from dataclasses import replace

from spacy_fusion.records import Proposal
from spacy_fusion.words import content_stems, repeated_words

_MAX_LOST = 0.2  # of the first wording's content words
_MAX_REPEATS = 1


def as_retelling(proposal: Proposal, sources: Sequence[str]) -> Proposal:
    """With a defect if it is no better."""
    first = content_stems(sources[0])
    if proposal.defect is not None:
        return proposal
    if (content_stems(sources[1]) - first).isdisjoint(content_stems(proposal.text)) or proposal.text in sources:
        return replace(proposal, defect="the rewrite is no more than one of its sources")
    if repeated_words(proposal.text) > _MAX_REPEATS + max(map(repeated_words, sources)):
        return replace(proposal, defect="the rewrite says a thing twice")
    if len(first - content_stems(proposal.text)) > _MAX_LOST * len(first):
        return replace(proposal, defect="the rewrite leaves out much of its first source")
    return proposal
