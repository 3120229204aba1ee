"""The commands, run in this process: a fresh one spends many seconds on imports."""

import io
import logging
import os
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest import mock

import pytest

from spacy_fusion import cli as program
from spacy_fusion_train import cli as train_program


def cli(*arguments, stdin=b""):
    """`stdin` is text, bytes or a stream of bytes."""
    return _run(program, arguments, stdin)


def train_cli(*arguments):
    with mock.patch("spacy_fusion_train.process.tune_process"):  # it would change this process's allocator for good
        return _run(train_program, arguments, b"")


def _run(program, arguments, stdin):
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["spacy-fusion", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin)),
        mock.patch.dict(os.environ, SPACY_FUSION_DEBUG=""),
        mock.patch("spacy_fusion.terminal._set_up_streams"),  # it would change this process's logging for good
        _logging_to(stderr),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as stop,
    ):
        program.main()
    return CompletedProcess(arguments, stop.value.code, stdout.getvalue(), stderr.getvalue())


@contextmanager
def _logging_to(stream):
    handler = logging.StreamHandler(stream)
    levels = {logger: logger.level for logger in map(logging.getLogger, ("spacy_fusion", "spacy_fusion_train"))}
    for logger in levels:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.removeHandler(handler)
            logger.setLevel(level)
