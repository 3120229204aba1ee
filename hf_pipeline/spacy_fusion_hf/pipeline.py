"""The transformers front end: a thin adapter over the same engine as the other two."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import Pipeline, PreTrainedModel
from transformers.pipelines import PIPELINE_REGISTRY

from spacy_fusion.bundle import SELECTOR, bundle_facts, bundle_loader, save_bundle
from spacy_fusion.engine import Engine
from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.files import read_manifest, write_json
from spacy_fusion.fuse.families import load_model_fuser
from spacy_fusion.fuse.registry import find_fuser
from spacy_fusion.jobs import Job, id_of, job_or_failure
from spacy_fusion.loader import Loader, check_names
from spacy_fusion.models.device import place
from spacy_fusion.records import Notice, Summary
from spacy_fusion.settings import MAX_CHARACTERS, Settings
from spacy_fusion_hf.inputs import are_lone_sentences, is_batch, make_job
from spacy_fusion_hf.loading import DEFAULT_STAND_IN, FuserLoader, as_placed, fuser_around, is_as_stored

logger = logging.getLogger(__name__)

TASK = "sentence-fusion"
FORMAT_VERSION = 4
_MANIFEST = "pipeline.json"
_SAVED_SETTINGS = [name for name in vars(Settings()) if name not in ("fuser", "selector", "device")]
# Lets `pipeline(model=folder, trust_remote_code=True)` work with no import. Under the task's own name it
# would make transformers demand that flag even after the import.
_SHIM = "from spacy_fusion_hf import SentenceFusionPipeline  # noqa: F401\n"
_CUSTOM_PIPELINES = {f"{TASK}-saved": {"impl": "shim.SentenceFusionPipeline", "pt": ["AutoModelForSeq2SeqLM"]}}
_FUSE_HINT = Notice(
    "lone-sentences",
    'A list is a batch of documents. To fuse sentences, pass a tuple or {"sentences": [...]}.',
)

Result = dict[str, Any]


class SentenceFusionPipeline(Pipeline):
    """Summarizes a string, fuses a tuple of sentences, and runs any other iterable as a batch of either.

    It takes `Summarizer`'s settings, when built and per call, and `text_field` for rows of a data set.
    """

    # The fuser brings its own tokenizer.
    _load_tokenizer = _load_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_image_processor = _load_video_processor = False  # type: ignore[assignment]

    def __init__(self, model: PreTrainedModel, **options: Any) -> None:
        fuser, folder = fuser_around(model)
        stored = folder if is_as_stored(model) else None
        if isinstance(named := options.get("fuser"), str | os.PathLike) and (other := find_fuser(os.fspath(named))):
            # Made the pipeline's model, so that `device`, `dtype` and `save_pretrained` apply to it.
            fuser, stored = load_model_fuser(other), other
            model = fuser.model.to(model.device, model.dtype)
            del options["fuser"]
        self._settings = Settings(fuser=fuser)
        self._loader = Loader()
        if (folder / _MANIFEST).is_file():
            manifest = read_manifest(folder / _MANIFEST, FORMAT_VERSION)
            saved = manifest["settings"]
            saved["selector"] = folder / SELECTOR if saved["selector"] == SELECTOR else saved["selector"]
            self._settings = self._settings.changed(**saved)
            self._loader = bundle_loader(folder, manifest)
        options.update(task=TASK, tokenizer=fuser.tokenizer)
        super().__init__(model, **options)
        # The checks' models go where transformers has put the fuser; an offloaded one is on "meta".
        device = "cpu" if self.device.type == "meta" else str(self.device)
        self._settings = self._settings_with(self._batch_size, self._forward_params | {"device": device})
        has_dtype = isinstance(options.get("dtype"), torch.dtype)
        self._fuser = fuser if has_dtype else as_placed(fuser, stored, place(device, self._settings.precision))
        if self._settings.fuser is fuser:
            self._settings = self._settings.changed(fuser=self._fuser)
        self._loader.load_all(self._settings)

    def __call__(  # type: ignore[override]
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Result | list[Result] | Iterator[Result]:
        """One result for one input, a list for a list, and a lazy iterator for a generator or data set."""
        # The base class takes a tuple for a batch, fails on an empty list, and pads tensors that we lack.
        reading, changes, _ = self._sanitize_parameters(**options)
        text_field = (self._preprocess_params | reading).get("text_field", "text")
        if changes.get("precision", self._settings.precision) != self._settings.precision:
            raise OptionError("The precision is set when the pipeline is built; pass it to `pipeline()`.")
        settings = self._settings_with(batch_size, changes)
        if not is_batch(inputs):
            (summary,) = self._forward([self.preprocess(inputs, text_field, settings.max_characters)], settings)
            if summary.error is not None:
                raise InputError(summary.error)
            return self.postprocess(summary)

        summaries = self._stream(inputs, text_field, settings)
        if are_lone_sentences(inputs):
            logger.warning(_FUSE_HINT.message)
            summaries = (replace(summary, warnings=(*summary.warnings, _FUSE_HINT)) for summary in summaries)
        results = map(self.postprocess, summaries)
        return list(results) if isinstance(inputs, list | tuple) else results

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        options.pop("local_files_only", None)  # `pipeline()` passes its own argument on
        if "device" in options:
            raise OptionError("The device is set when the pipeline is built; pass it to `pipeline()`.")
        reading = {"text_field": options.pop("text_field")} if "text_field" in options else {}
        return reading, options, {}

    def preprocess(self, item: Any, text_field: str = "text", limit: int = MAX_CHARACTERS) -> Job:  # type: ignore[override]
        return make_job(item, 0, text_field, limit)

    def _forward(self, jobs: list[Job], settings: Settings) -> list[Summary]:  # type: ignore[override]
        return Engine(settings, self._loader).run(jobs)

    def postprocess(self, summary: Summary) -> Result:  # type: ignore[override]
        return summary.to_dict()

    def save_pretrained(self, save_directory: str | os.PathLike[str], **_: Any) -> None:
        """Write every model and the settings, with no path of this machine."""
        folder = Path(save_directory)
        if self._settings.fuser is not self._fuser:
            raise OptionError("transformers can save only a pipeline whose fuser has a model; choose another fuser.")
        self._fuser.save(folder)
        config = json.loads((folder / "config.json").read_bytes())
        write_json(folder / "config.json", config | {"custom_pipelines": _CUSTOM_PIPELINES})
        (folder / "shim.py").write_text(_SHIM, encoding="utf-8")
        save_bundle(folder, self._settings, self._loader)
        settings = {name: getattr(self._settings, name) for name in _SAVED_SETTINGS}
        settings["selector"] = "lead" if self._settings.selector == "lead" else SELECTOR
        manifest = {"format_version": FORMAT_VERSION, "settings": settings}
        write_json(folder / _MANIFEST, manifest | bundle_facts(self._loader))

    def _settings_with(self, batch_size: int | None, changes: dict[str, Any]) -> Settings:
        settings = self._settings.changed(**changes | ({} if batch_size is None else {"batch_size": batch_size}))
        if not changes.keys().isdisjoint(("fuser", "selector")):
            check_names(settings)
        return settings

    def _stream(self, items: Iterable[Any], text_field: str, settings: Settings) -> Iterator[Summary]:
        reading = text_field, settings.max_characters
        jobs = (job_or_failure(id_of(item, at), make_job, item, at, *reading) for at, item in enumerate(items))
        return Engine(settings, self._loader).stream(jobs)


def register() -> None:
    PIPELINE_REGISTRY.register_pipeline(
        TASK,
        SentenceFusionPipeline,
        pt_model=FuserLoader,
        default={"model": (str(DEFAULT_STAND_IN), None)},
        type="text",
    )
    # transformers warns that its default models may change; ours is fixed by this package's version.
    logging.getLogger("transformers.pipelines").addFilter(
        lambda record: str(DEFAULT_STAND_IN) not in record.getMessage()
    )
