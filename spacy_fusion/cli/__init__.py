"""The `spacy-fusion` command. Models are imported only once a subcommand runs, so `--help` stays quick."""

from spacy_fusion.cli.commands import app
from spacy_fusion.cli.options import (
    BatchSize,
    Device,
    Format,
    FuserName,
    NoCheck,
    OutputFormat,
    Precision,
    PrecisionName,
    Style,
    StyleName,
)
from spacy_fusion.terminal import run

# `spacy-fusion-train` shares these options.
__all__ = [
    "BatchSize",
    "Device",
    "Format",
    "FuserName",
    "NoCheck",
    "OutputFormat",
    "Precision",
    "PrecisionName",
    "Style",
    "StyleName",
    "main",
]


def main() -> None:
    run(app, "spacy-fusion")
