"""An extract-then-fuse summarizer that cites its sources.

The names in `__all__` are the public interface, with the component, the transformers task and the two
commands. Every submodule is internal unless the docs name it.
"""

from typing import TYPE_CHECKING

from spacy_fusion.errors import FusionError, InputError, ModelError, OptionError
from spacy_fusion.records import Conflict, Notice, Source, Summary, SummarySentence

if TYPE_CHECKING:
    from spacy_fusion.read.inputs import read_documents
    from spacy_fusion.summarizer import Summarizer

__version__ = "0.1.0"

__all__ = [
    "Conflict",
    "FusionError",
    "InputError",
    "ModelError",
    "Notice",
    "OptionError",
    "Source",
    "Summarizer",
    "Summary",
    "SummarySentence",
    "read_documents",
]


def __getattr__(name: str) -> object:
    # The summarizer brings in spaCy and torch, which `spacy-fusion --help` should not wait for.
    if name == "Summarizer":
        from spacy_fusion.summarizer import Summarizer

        return Summarizer
    if name == "read_documents":
        from spacy_fusion.read.inputs import read_documents

        return read_documents
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
