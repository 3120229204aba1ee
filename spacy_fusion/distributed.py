"""A Ray Data stage, for more documents than one machine gets through. It needs the extra `ray`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from spacy_fusion.engine import Engine
from spacy_fusion.errors import FusionError, InputError, OptionError
from spacy_fusion.jobs import document_job, id_of, job_or_failure
from spacy_fusion.loader import Loader
from spacy_fusion.render.json import render_json
from spacy_fusion.settings import Settings

if TYPE_CHECKING:
    from pyarrow import Table
    from ray.data import Dataset

__all__ = ["summarize_dataset"]

_COLUMNS = ("summary_text", "summary_json", "summary_error")
_RETRIES = 3  # Ray would try a row that always kills its worker for ever


def summarize_dataset(
    dataset: "Dataset",
    *,
    text_field: str = "text",
    workers: int | None = None,
    cpus_per_worker: int = 1,
    gpus_per_worker: float = 0,
    **options: Any,
) -> "Dataset":
    """Lazily add `summary_text`, `summary_json` (the whole result) and `summary_error` to each row.

    A row that fails has a null `summary_text`, and the rest run. Ray gives a lost worker's rows to another.

    Args:
        text_field: The column of texts. A row with `documents` instead is merged.
        workers: How many, each loading the models once. By default Ray adds them while there are free cores.
        options: `Summarizer`'s. A folder must be at the same path on every machine.
    """
    if find_spec("ray") is None:
        raise FusionError("Ray is not installed; run `pip install '.[ray]'` in spacy-fusion's folder.")
    from ray.data import ActorPoolStrategy

    for name, count in (("workers", 1 if workers is None else workers), ("cpus_per_worker", cpus_per_worker)):
        if not isinstance(count, int) or count < 1:
            raise OptionError(f"{name} must be a whole number above 0, not {count!r}.")
    settings = Settings(device="auto" if gpus_per_worker else "cpu").changed(**options)
    stage: Any = _Stage
    return dataset.map_batches(
        stage,
        fn_constructor_args=(settings, text_field),
        batch_size=settings.batch_size,
        batch_format="pyarrow",
        compute=ActorPoolStrategy(size=workers),
        num_cpus=cpus_per_worker,
        num_gpus=gpus_per_worker,
        max_task_retries=_RETRIES,
    )


class _Stage:
    def __init__(self, settings: Settings, text_field: str) -> None:
        self._engine = Engine(settings, Loader())
        self._text_field = text_field

    def __call__(self, table: "Table") -> "Table":
        import pyarrow

        if taken := [name for name in _COLUMNS if name in table.column_names]:
            raise InputError(f"The data set has a column {taken[0]!r} already; rename or drop it.")
        rows = _without_nulls(table.to_pylist(maps_as_pydicts="lossy"))
        # A row's place changes with the number of workers, so it cannot stand in for a missing id.
        jobs = [job_or_failure(id_of(row, 0), document_job, row, 0, self._text_field) for row in rows]
        summaries = self._engine.run_each(jobs)
        texts = [None if summary.error else summary.text for summary in summaries]
        columns = texts, list(map(render_json, summaries)), [summary.error for summary in summaries]
        for name, cells in zip(_COLUMNS, columns, strict=True):
            table = table.append_column(name, pyarrow.array(cells, pyarrow.string()))
        return table


def _without_nulls(value: Any) -> Any:
    """Arrow fills in a null for a field that only other rows have."""
    if isinstance(value, dict):
        return {name: _without_nulls(cell) for name, cell in value.items() if cell is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
