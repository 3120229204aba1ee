"""What each part of the default fuser adds: its candidates, their ranking, and the checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from spacy_fusion.fuse.search import Hypothesis
from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
from spacy_fusion.loader import Loader
from spacy_fusion.records import Proposal, Request
from spacy_fusion.settings import Settings
from spacy_fusion_train.data.chains import job_of
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate.bootstrap import estimates
from spacy_fusion_train.evaluate.metrics import Judge, measure_fusion
from spacy_fusion_train.evaluate.systems import SYSTEM, Run, add_entailed, results_of


@dataclass(frozen=True)
class Variant:
    decoding: dict[str, Any] = field(default_factory=dict)  # laid over the fuser's own
    has_choice: bool = True
    has_rules: bool = True
    has_check_models: bool = True


VARIANTS = {
    "The best beam": Variant({"other_shares": (), "grafts": False, "ranking": {}}, has_choice=False, has_rules=False),
    "+ candidates, ranked": Variant({"grafts": False}, has_rules=False),
    "+ grafts": Variant(has_rules=False),
    "+ rules": Variant(has_check_models=False),
    "+ entailment model": Variant(),
    "The same, with plain edits only": Variant({"plain_edits": "always"}),
}


class _VariantFuser(Seq2SeqFuser):
    """Variants share `searched`, so that no prompt is searched twice."""

    def __init__(
        self, fuser: Seq2SeqFuser, variant: Variant, searched: dict[tuple[int, ...], list[Hypothesis]]
    ) -> None:
        super().__init__(fuser.model, fuser.tokenizer, fuser.decoding.model_copy(update=variant.decoding))
        self._kept = None if variant.has_choice else 1
        self._searched = searched

    def propose(self, requests: Sequence[Request], *, batch_size: int) -> list[list[Proposal]]:
        return [proposals[: self._kept] for proposals in super().propose(requests, batch_size=batch_size)]

    def _generate(self, prompts: list[list[int]]) -> list[list[Hypothesis]]:
        if new := [prompt for prompt in prompts if tuple(prompt) not in self._searched]:
            self._searched.update(zip(map(tuple, new), super()._generate(new), strict=True))
        return [self._searched[tuple(prompt)] for prompt in prompts]


def ablate(
    fuser: Seq2SeqFuser, rows: Sequence[Row], settings: Settings, judge: Judge | None, *, judged: int, seed: int
) -> dict[str, dict[str, dict[str, float]]]:
    """Each variant's figures on the same rows. The judge sees the rewrites of the first `judged`."""
    jobs = [job_of(row, str(index)) for index, row in enumerate(rows)]
    searched: dict[tuple[int, ...], list[Hypothesis]] = {}
    scores = {}
    for label, variant in VARIANTS.items():
        changed = settings.changed(fuser=_VariantFuser(fuser, variant, searched), check=variant.has_rules)
        results = results_of(jobs, changed, label, loader=Loader(has_check_models=variant.has_check_models))
        measured = [measure_fusion(result, row.sources, row.target) for result, row in zip(results, rows, strict=True)]
        if judge is not None:
            add_entailed(Run(results, {SYSTEM: measured}), judge, judged)
        scores[label] = estimates(measured, seed)
    return scores
