"""The card in a model's folder: how it was trained."""

import re
from pathlib import Path

from spacy_fusion import __version__
from spacy_fusion_train.fit.checkpoint import Progress
from spacy_fusion_train.fit.recipe import Recipe

CARD = "README.md"

_EXAMPLES_SEEN = re.compile(r"^\| Examples seen(?: before)? \| ([\d,]+)", re.MULTILINE)


def write_card(
    folder: Path, recipe: Recipe, progress: Progress, *, command: str, hardware: str, earlier_examples: int | None
) -> None:
    starts_fresh = recipe.task == "selector" and recipe.model.family != "cross-encoder" and not recipe.model.config
    facts = {
        "Base": "none" if starts_fresh else recipe.model.base,
        "Data": ", ".join(dict.fromkeys(Path(part.path).name for part in recipe.train)),
        "Credit and terms": " ".join(recipe.data_credit.split()) or "not stated",
        "Command": f"`{command}`",
        "Seed": recipe.seed,
        "Examples seen": f"{progress.best_examples_seen:,} in {progress.best_step:,} steps",
        "Examples seen before": earlier_examples and f"{earlier_examples:,}, by the base",
        "Trained on": f"{hardware}, {progress.seconds / 60:.0f} minutes",
        "Validation loss": f"{progress.best_loss:.4f}",
        "Written by": f"spacy-fusion {__version__}",
    }
    rows = "".join(f"| {name} | {value} |\n" for name, value in facts.items() if value is not None)
    (folder / CARD).write_text(f"# spacy-fusion {recipe.task}\n\n| | |\n|---|---|\n{rows}", encoding="utf-8")


def examples_seen(folder: Path) -> int | None:
    """By a model and those that it was trained on from; None if its card does not say."""
    card = folder / CARD
    counts = _EXAMPLES_SEEN.findall(card.read_text(encoding="utf-8", errors="replace")) if card.is_file() else []
    return sum(int(count.replace(",", "")) for count in counts) if counts else None
