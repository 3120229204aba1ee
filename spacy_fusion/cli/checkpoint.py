"""How far a run has come, kept beside its output so that `--resume` can go on and can tell another run from it."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from spacy_fusion.errors import InputError, describe
from spacy_fusion.read.sources import STDIN

FORMAT_VERSION = 2
_SAMPLE = 1 << 20


class Checkpoint(BaseModel, frozen=True):
    """The state after the last whole batch of rows.

    Attributes:
        files_digest: Of the input files, as `digest_files` gives it.
        may_replace: False if an existing output is only to be extended, since nobody asked to replace it.
        rows_digest: Of the `rows` that are done, as they were read; this covers a pipe too.
        output_digest: Of the first `size` bytes of the partial file, which are those rows' results.
    """

    format_version: int = FORMAT_VERSION
    options: dict[str, Any]
    files_digest: str
    may_replace: bool
    rows: int = 0
    failures: int = 0
    size: int = 0
    rows_digest: str = hashlib.sha256().hexdigest()
    output_digest: str = hashlib.sha256().hexdigest()

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            is_newer = stored["format_version"] > FORMAT_VERSION
            if not is_newer:
                options = {"precision": "float32"} | stored["options"]  # format 1 had no other
                return cls.model_validate(stored | {"options": options, "format_version": FORMAT_VERSION})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"Cannot resume from {path} ({describe(error)}); start again without --resume.") from error
        raise InputError(f"{path} is from a later release; upgrade spacy-fusion, or start again without --resume.")

    def save(self, path: Path, scratch: Path) -> None:
        with scratch.open("w", encoding="ascii") as stream:
            json.dump(self.model_dump(), stream, indent=2)
            stream.flush()
            os.fsync(stream.fileno())
        scratch.replace(path)

    def changed_options(self, options: Mapping[str, Any]) -> list[str]:
        return [
            f"{name} was {self.options.get(name)!r} and is now {value!r}"
            for name, value in options.items()
            if self.options.get(name) != value
        ]


def digest_files(paths: Sequence[Path]) -> str:
    """Each file's size and both its ends: reading the whole of a huge one would hold up the first result."""
    digest = hashlib.sha256()
    for path in paths:
        if path != STDIN and path.is_file() and os.access(path, os.R_OK):
            size = path.stat().st_size
            with path.open("rb") as stream:
                digest.update(b"%d:%b" % (size, stream.read(_SAMPLE)))
                stream.seek(max(size - _SAMPLE, 0))
                digest.update(stream.read(_SAMPLE))
    return digest.hexdigest()
