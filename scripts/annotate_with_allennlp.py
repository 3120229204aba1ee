"""Add AllenNLP's OpenIE and coreference predictions to JSONL rows that have "sources".

Run it in an environment of its own, with allennlp-models and without spacy-fusion: see docs/events.md.
"""

from __future__ import annotations

import argparse
import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help='JSONL, each row with "sources", a list of sentences')
    parser.add_argument("output", type=Path, help='where to write the rows with their "allennlp" field')
    parser.add_argument("--openie", metavar="ARCHIVE", help="path or URL, such as openie-model.2020.03.26.tar.gz")
    parser.add_argument(
        "--coref", metavar="ARCHIVE", help="path or URL, such as coref-spanbert-large-2021.03.10.tar.gz"
    )
    parser.add_argument("--cuda-device", type=int, default=-1, help="a GPU's number (default: the CPU)")
    options = parser.parse_args()
    if not options.openie and not options.coref:
        parser.error("name a model with --openie, --coref or both")
    try:
        rows = read_rows(options.rows)
        openie = load_predictor(options.openie, "open_information_extraction", options.cuda_device)
        coref = load_predictor(options.coref, "coreference_resolution", options.cuda_device)
        # Renamed only when whole, so that a failure leaves an earlier output, or the input itself, as it was.
        partial = options.output.with_name(f"{options.output.name}.partial")
        with partial.open("w", encoding="utf-8") as stream:
            for row in rows:
                stream.write(json.dumps({**row, "allennlp": predict(row["sources"], openie, coref)}) + "\n")
        partial.replace(options.output)
    except (OSError, UnicodeDecodeError) as error:
        sys.exit(f"Cannot read or write a file ({error}); check the paths, and that the rows are UTF-8.")


def read_rows(path: Path) -> list[dict[str, Any]]:
    """All are checked before the models, which are slow to load."""
    rows = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        sources = row.get("sources") if isinstance(row, dict) else None
        if not isinstance(sources, list) or not sources or not all(isinstance(s, str) and s.strip() for s in sources):
            sys.exit(f'{path}, line {number}: expected a JSON object whose "sources" is a list of sentences.')
        rows.append(row)
    return rows


def load_predictor(archive: str | None, name: str, cuda_device: int) -> Any:
    if not archive:
        return None
    try:
        # Importing these registers their models and predictors.
        import_module("allennlp_models.coref")
        import_module("allennlp_models.structured_prediction")
        predictors = import_module("allennlp.predictors")
    except ImportError as error:
        sys.exit(f"Cannot import AllenNLP ({error}); install allennlp-models==2.10.1 in an environment of its own.")
    try:
        return predictors.Predictor.from_path(archive, predictor_name=name, cuda_device=cuda_device)
    except OSError as error:
        sys.exit(f"Cannot load {archive} ({error}); check that path, and that spaCy's en_core_web_sm is installed.")


def predict(sources: list[str], openie: Any, coref: Any) -> dict[str, Any]:
    predictions: dict[str, Any] = {}
    if openie is not None:
        predictions["openie"] = [openie.predict_json({"sentence": source}) for source in sources]
    if coref is not None:
        # Runs of white space would become tokens. The rest of the prediction is the model's internals, and large.
        prediction = coref.predict(" ".join(" ".join(sources).split()))
        predictions["coref"] = {key: prediction[key] for key in ("document", "clusters")}
    return predictions


if __name__ == "__main__":
    main()
