"""The full weights of a fuser that runs in less precision, which are what it saves."""

from pathlib import Path
from typing import TYPE_CHECKING

from spacy_fusion.models.held import HeldFolder

if TYPE_CHECKING:
    from spacy_fusion.fuse.families import ModelFuser


class Original:
    """On disk, or for a model that came from no folder, in memory."""

    def __init__(self, source: "Path | ModelFuser") -> None:
        self.source = source.absolute() if isinstance(source, Path) else source
        self._held = HeldFolder(source) if isinstance(source, Path) else source

    def save(self, target: Path) -> None:
        from spacy_fusion.fuse.families import load_model_fuser

        if not isinstance(self._held, HeldFolder):
            self._held.save(target)
            return
        with self._held.as_loaded() as folder:
            load_model_fuser(folder).save(target)
