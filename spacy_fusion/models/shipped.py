"""Where the trained parts that come with the package lie, and how a name becomes a folder."""

from collections.abc import Mapping
from pathlib import Path

from spacy_fusion.errors import OptionError
from spacy_fusion.files import damaged_folder

_WEIGHTS = Path(__file__).resolve().parents[1] / "weights"

FUSER_MANIFEST = "fuser.json"
DEFAULT_FUSER = _WEIGHTS / "fuser"
SHIPPED_FUSERS = {"default": DEFAULT_FUSER} | {name: _WEIGHTS / name for name in ("trans-linking", "event-graph")}
DEFAULT_SELECTOR = _WEIGHTS / "selector"
ENTAILMENT_MODEL = _WEIGHTS / "entailment"
LINK_RANKER = _WEIGHTS / "links"
PREFIX_CHECKER = _WEIGHTS / "factcc-prefix"


def find_folder(kind: str, name: str, built_in: Mapping[str, Path | None], manifest: str) -> Path | None:
    if name in built_in:
        return built_in[name]
    folder = Path(name).expanduser()
    if not name or not folder.is_dir():
        raise OptionError(
            f"Unknown {kind} {name!r}; use {', '.join(built_in)}, or a folder that `spacy-fusion-train fit` wrote."
        )
    if not (folder / manifest).is_file():
        raise damaged_folder(folder, f"{manifest} is missing")
    return folder
