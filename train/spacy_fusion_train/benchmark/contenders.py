"""Each system as its own documentation would have a user run it. Each imports its libraries when it loads."""

from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from spacy_fusion_train.benchmark.measure import Output, Summarize

_SENTENCES = 3
_RIVAL_BATCH = 8  # bart-large-cnn needs 0.4 GB more for each article in a batch


def ours(options: dict[str, Any]) -> Summarize:
    from spacy_fusion_train.benchmark.ours import Ours

    return Ours(options)


def in_transformers(folder: Path) -> Summarize:
    """In float32, with the model's own generation settings."""
    from spacy_fusion.models.folder import load_whole_model

    model: Any
    model, tokenizer = load_whole_model(folder)
    window = getattr(model.config, "max_position_embeddings", 512)

    def summarize(texts: Sequence[str]) -> list[str]:
        inputs = tokenizer(list(texts), truncation=True, max_length=window, padding=True, return_tensors="pt")
        return tokenizer.batch_decode(model.generate(**inputs), skip_special_tokens=True)

    return _in_sorted_batches(summarize)


def convert_for_ctranslate2(folder: Path) -> Path:
    from ctranslate2.converters import TransformersConverter

    from spacy_fusion.int8.cache import converted, folder_digests
    from spacy_fusion.models.folder import no_progress_bars

    def write(target: Path) -> None:
        with no_progress_bars():
            TransformersConverter(str(folder)).convert(str(target), quantization="int8", force=True)

    return converted("rival", folder_digests(folder), write)


class InCTranslate2:
    """In int8, with the same generation settings."""

    def __init__(self, folder: Path, converted: Path, threads: int) -> None:
        import ctranslate2
        from transformers import AutoConfig, AutoTokenizer, GenerationConfig

        self._load = partial(ctranslate2.Translator, str(converted), compute_type="int8")
        self._threads = threads
        self._translator = self._load(intra_threads=threads)
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self._window = getattr(AutoConfig.from_pretrained(folder), "max_position_embeddings", 512)
        self._settings: Any = GenerationConfig.from_pretrained(folder)

    def prepare_for_batches(self) -> None:
        """A small batch for each thread, which is quicker than a larger one that the threads share."""
        del self._translator
        self._translator = self._load(inter_threads=self._threads, intra_threads=1)

    def __call__(self, texts: Sequence[str]) -> list[Output]:
        tokenizer, settings = self._tokenizer, self._settings
        ids = tokenizer(list(texts), truncation=True, max_length=self._window)["input_ids"]
        forced = [] if settings.forced_bos_token_id is None else [settings.forced_bos_token_id]
        results = self._translator.translate_batch(
            list(map(tokenizer.convert_ids_to_tokens, ids)),
            target_prefix=[tokenizer.convert_ids_to_tokens(forced)] * len(texts),
            max_batch_size=_RIVAL_BATCH // 2,  # it sorts them by length itself
            beam_size=settings.num_beams or 1,
            length_penalty=settings.length_penalty or 1,
            min_decoding_length=settings.min_length or 1,
            max_decoding_length=settings.max_length or 20,
            no_repeat_ngram_size=settings.no_repeat_ngram_size or 0,
        )
        written = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
        return [tokenizer.decode(one, skip_special_tokens=True) for one in written]


def lexrank() -> Summarize:
    from spacy_fusion_train.evaluate.lexrank import by_lexrank

    return lambda texts: [by_lexrank(_sentences(text))[:_SENTENCES] for text in texts]


def textrank(parser: Path) -> Summarize:
    import spacy

    with redirect_stdout(None):  # it prints a path, which would land in our report
        import pytextrank  # noqa: F401

    nlp = spacy.load(parser)
    nlp.add_pipe("textrank")
    return lambda texts: [
        [sentence.text for sentence in doc._.textrank.summary(limit_phrases=15, limit_sentences=_SENTENCES)]
        for doc in nlp.pipe(texts, batch_size=_RIVAL_BATCH)
    ]


def lead() -> Summarize:
    return lambda texts: [_sentences(text)[:_SENTENCES] for text in texts]


def _sentences(text: str) -> list[str]:
    from spacy_fusion.read.sentences import split_sentences

    return [sentence.text for sentence in split_sentences(text)]


def _in_sorted_batches(summarize: Callable[[Sequence[str]], list[str]]) -> Summarize:
    """Articles of like length go together, so that little of a batch is padding."""

    def run(texts: Sequence[str]) -> list[Output]:
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        written: dict[int, str] = {}
        for start in range(0, len(order), _RIVAL_BATCH):
            batch = order[start : start + _RIVAL_BATCH]
            written.update(zip(batch, summarize([texts[at] for at in batch]), strict=True))
        return [written[at] for at in range(len(texts))]

    return run
