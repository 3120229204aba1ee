"""Where results go: a stream, or a partial file that can be resumed and that becomes the output at the end."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TextIO

from filelock import FileLock, Timeout

from spacy_fusion.cli.checkpoint import Checkpoint, digest_files
from spacy_fusion.errors import InputError
from spacy_fusion.files import replacing_file
from spacy_fusion.jobs import Job
from spacy_fusion.terminal import say

_CHUNK = 1 << 20


class WorkingFiles(NamedTuple):
    partial: Path
    checkpoint: Path
    scratch: Path
    lock: Path


def working_files(output: Path) -> WorkingFiles:
    output = _target(output)
    names = ("{}.partial", "{}.resume.json", ".{}.resume.new", ".{}.lock")
    return WorkingFiles(*(output.with_name(name.format(output.name)) for name in names))


class Output:
    """Counts the rows; a subclass says where their results go."""

    rows = 0
    failures = 0

    def remaining(self, jobs: Iterator[Job]) -> Iterator[Job]:
        return jobs

    def write(self, text: str) -> None:
        raise NotImplementedError

    def count(self, job: Job, *, has_failed: bool) -> None:
        self.rows += 1
        self.failures += has_failed

    def save(self) -> None:
        """Called after each batch of rows."""

    def refuse_if_all_failed(self, path: Path) -> None:
        if self.rows == self.failures > 0:
            raise InputError(f"Every row failed, so {path} was not written.")


class _Stream(Output):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        print(text, end="", file=self._stream, flush=True)


@contextmanager
def plain_output(path: Path | None) -> Iterator[Output]:
    if path is None:
        yield _Stream(sys.stdout)
        return
    with replacing_file(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace") as stream:
        yield (output := _Stream(stream))
        output.refuse_if_all_failed(path)


@contextmanager
def resumable_output(path: Path, inputs: Sequence[Path], options: dict[str, Any], *, resume: bool) -> Iterator[Output]:
    start = Checkpoint(options=options, files_digest=digest_files(inputs), may_replace=not resume)
    with _locked(path), ExitStack() as stack:
        output = _PartialFile(path, start, stack)
        output.open(resume=resume)
        try:
            yield output
        except BaseException:
            output.stop()
            raise
        output.finish()


class _PartialFile(Output):
    """Results reach the disk before the checkpoint that counts them, so a kill at any moment loses at most a batch."""

    def __init__(self, path: Path, start: Checkpoint, stack: ExitStack) -> None:
        self._path = path
        self._files = working_files(path)
        self._saved = start
        self._stack = stack
        self._stream: IO[bytes] | None = None
        self._existing: IO[bytes] | None = None  # an output that the results must agree with
        self._is_resumed = False
        self._rows_digest = hashlib.sha256()
        self._output_digest = hashlib.sha256()

    def open(self, *, resume: bool) -> None:
        partial = self._files.partial
        if resume and partial.exists():
            self._load()
        elif partial.exists():
            # It is left alone until there is a result, which gives time to think again.
            say(f"warning: Starting again over {partial}; to finish that run instead, stop now and add --resume.")
        else:
            self._begin()
        if not self._saved.may_replace and self._path.exists():
            self._existing = self._stack.enter_context(self._path.open("rb"))
            self._existing.seek(min(self._saved.size, self._path.stat().st_size))
            say(f"note: No stopped run accounts for {self._path}, so its rows are run again and compared with it.")

    def remaining(self, jobs: Iterator[Job]) -> Iterator[Job]:
        if self._is_resumed:
            for job in islice(jobs, self._saved.rows):
                self.count(job, has_failed=False)
            if self._rows_digest.hexdigest() != self._saved.rows_digest:
                raise self._other_run("it read other input")
            self.failures = self._saved.failures
            self._stream = self._stack.enter_context(self._files.partial.open("r+b"))
            self._stream.truncate(self._stream.seek(self._saved.size))
            say(f"note: Resuming after {self.rows:,} rows.")
        return jobs

    def write(self, text: str) -> None:
        data = text.replace("\n", os.linesep).encode("utf-8", "backslashreplace")
        if self._existing is not None and not data.startswith(self._existing.read(len(data))):
            raise self._unlike_existing()
        (self._stream or self._begin()).write(data)
        self._output_digest.update(data)

    def count(self, job: Job, *, has_failed: bool) -> None:
        super().count(job, has_failed=has_failed)
        self._rows_digest.update(repr(job).encode())

    def save(self) -> None:
        stream = self._stream or self._begin()
        stream.flush()
        os.fsync(stream.fileno())
        progress = {"rows": self.rows, "failures": self.failures, "size": stream.tell()}
        digests = {"rows_digest": self._rows_digest.hexdigest(), "output_digest": self._output_digest.hexdigest()}
        self._saved = self._saved.model_copy(update=progress | digests)
        self._saved.save(self._files.checkpoint, self._files.scratch)

    def stop(self) -> None:
        if self._stream is None:  # the files are gone, or are another run's
            return
        if self._saved.rows:
            say(f"note: {self._saved.rows:,} rows are kept in {self._files.partial}; add --resume to go on.")
        else:
            self._discard()

    def finish(self) -> None:
        self.save()
        if self._existing is not None and self._existing.read(1):
            raise self._unlike_existing()
        self._stack.close()
        try:
            self.refuse_if_all_failed(self._path)
        except InputError:
            self._discard()
            raise
        self._files.partial.replace(_target(self._path))
        self._discard()

    def _begin(self) -> IO[bytes]:
        self._saved.save(self._files.checkpoint, self._files.scratch)
        self._files.partial.unlink(missing_ok=True)
        self._stream = self._stack.enter_context(self._files.partial.open("xb"))
        if self._path.exists():
            shutil.copymode(self._path, self._files.partial)
        return self._stream

    def _load(self) -> None:
        stopped = Checkpoint.load(self._files.checkpoint)
        if changes := stopped.changed_options(self._saved.options):
            raise self._other_run(", and ".join(changes))
        if stopped.files_digest != self._saved.files_digest:
            raise self._other_run("it read other input")
        if not stopped.rows and stopped.files_digest == digest_files([]):
            return  # nothing shows that this pipe is the same, so it counts as a new run
        with self._files.partial.open("rb") as stream:
            while chunk := stream.read(min(_CHUNK, stopped.size - stream.tell())):
                self._output_digest.update(chunk)
        if self._output_digest.hexdigest() == stopped.output_digest:
            self._saved, self._is_resumed = stopped, True
        else:
            say(f"warning: {self._files.partial} has changed since it was written, so every row is run again.")
            self._output_digest = hashlib.sha256()

    def _discard(self) -> None:
        self._stack.close()
        self._stream = None
        for path in (self._files.partial, self._files.checkpoint, self._files.scratch):
            path.unlink(missing_ok=True)

    def _other_run(self, difference: str) -> InputError:
        mend = "repeat that command, or start again without --resume"
        return InputError(f"{self._files.partial} is from another run ({difference}); {mend}.")

    def _unlike_existing(self) -> InputError:
        self._discard()
        mend = "choose another --output, or leave out --resume to replace it"
        return InputError(f"{self._path} is from other input or other settings, and was left as it is; {mend}.")


@contextmanager
def _locked(output: Path) -> Iterator[None]:
    path = working_files(output).lock
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"Another run is writing {output}; wait for it, or choose another --output.") from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file
            path.unlink()
        lock.release()


def _target(output: Path) -> Path:
    """A link stays a link, and the file that it points to is replaced."""
    return output.resolve() if output.is_symlink() else output
