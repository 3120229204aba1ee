"""`label`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import BatchSize, Device
from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.files import replacing_file
from spacy_fusion.terminal import say
from spacy_fusion_train.commands.shared import prepare_outputs, require_train_extra, sampled


def label(
    rows: Annotated[list[Path], Argument(help="Rows of sources and a target (JSONL or TSV), as `mine` writes them.")],
    output: Annotated[Path, Option("--output", "-o", help="The JSONL file of labelled claims to write.")],
    sources: Annotated[int, Option(min=1, max=4, help="Use the rows that have this many.")] = 2,
    sample: Annotated[int | None, Option(min=1, help="Use this many rows, drawn at random.")] = None,
    seed: Annotated[int, Option(min=0, help="For the sample.")] = 0,
    fuser: Annotated[str, Option(metavar="NAME|DIR", help="Of the default fuser's family.")] = "default",
    teacher: Annotated[str | None, Option(help="An entailment model. [default: DeBERTa-v3-large]")] = None,
    device: Device = "cpu",
    batch_size: BatchSize = 8,
) -> None:
    """Have a large entailment model label a fuser's candidates, for `fit entailment` to learn from."""
    require_train_extra()
    import torch

    from spacy_fusion.fuse.registry import load_fuser
    from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
    from spacy_fusion.models.device import resolve_device
    from spacy_fusion_train.data.corpus import read_rows
    from spacy_fusion_train.data.verdicts import LabelledClaim, questions_about
    from spacy_fusion_train.evaluate.entailment import JUDGE, TEACHER, EntailmentJudge
    from spacy_fusion_train.fit.ranker import gather_entries
    from spacy_fusion_train.process import tune_process

    if teacher == JUDGE:
        raise OptionError(f"{JUDGE} is the judge of `evaluate`, so it must not teach; choose another model.")
    prepare_outputs(rows, [output])
    chosen = sampled([row for row in read_rows(rows) if len(row.sources) == sources], sample, seed)
    if not chosen:
        raise InputError(f"No row has {sources} source sentences; change --sources.")
    tune_process()
    writer = load_fuser(fuser, device)
    if not isinstance(writer, Seq2SeqFuser):
        raise OptionError(f"{fuser} is not of the default fuser's family; name one that is.")
    model = EntailmentJudge(teacher or TEACHER, resolve_device(device), torch.float32)
    # More rows teach more than further ways to ask for each.
    writer.decoding = writer.decoding.model_copy(update={"other_shares": ()})
    gathered = zip(chosen, gather_entries(writer, chosen, batch_size), strict=True)
    questions = [question for row, entries in gathered for question in questions_about(row, entries)]
    claims = [
        LabelledClaim(
            premise=premise,
            claim=claim,
            entailment=verdict["entailment"],
            contradiction=verdict.get("contradiction", 0),
        )
        for (premise, claim), verdict in zip(questions, model.verdicts(questions), strict=True)
    ]
    with replacing_file(output) as partial_path:
        partial_path.write_text("".join(f"{claim.model_dump_json()}\n" for claim in claims), encoding="utf-8")
    say(f"Wrote {len(claims):,} claims, of which {sum(claim.entailment < 0.5 for claim in claims):,} do not follow.")
