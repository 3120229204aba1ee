"""spaCy's small English pipeline, which is not on PyPI and so cannot be a dependency."""

import logging
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from collections.abc import Callable
from functools import cache, lru_cache, partial
from http.client import HTTPException
from pathlib import Path

import spacy
from filelock import FileLock
from spacy.language import Language
from spacy.tokens import Doc

from spacy_fusion.errors import ModelError, describe
from spacy_fusion.files import cache_folder

logger = logging.getLogger(__name__)

NAME = "en_core_web_sm"
VERSION = "3.8.0"
_RELEASE = f"{NAME}-{VERSION}"
_WHEEL_URL = f"{spacy.about.__download_url__}/{_RELEASE}/{_RELEASE}-py3-none-any.whl"
_CONDA_TOOLS = ("micromamba", "mamba", "conda")
_UNUSED_COMPONENTS = ["lemmatizer", "ner", "senter"]
_TIMEOUT_SECONDS = 300
_MAX_REMEMBERED = 1000  # characters


def find_parser() -> Path:
    """The folder of the installed model, else of the cached one, which is fetched if need be."""
    if spacy.util.is_package(NAME):
        for installed in spacy.util.get_package_path(NAME).glob(f"{NAME}-*/config.cfg"):
            return installed.parent
    cached = cache_folder() / _RELEASE
    if not cached.is_dir():
        try:
            cached.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(cached.parent / f"{_RELEASE}.lock"):
                if not cached.is_dir():
                    _fetch(cached)
        except ModelError:
            raise
        except OSError as error:
            raise ModelError(
                f"Cannot write to {cached.parent} ({describe(error)}); set SPACY_FUSION_CACHE to a writable folder."
            ) from error
    return cached


def load_entity_recognizer(folder: Path) -> Language:
    """Apart from the parser, so that only those who need entities pay for them. It has its own token encoder."""
    return load_parser(folder, ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"])


def load_parser(folder: Path, exclude: list[str] = _UNUSED_COMPONENTS) -> Language:
    try:
        return spacy.load(folder, exclude=exclude)
    except Exception as error:  # msgpack, confection and thinc each have their own
        raise ModelError(
            f"The spaCy model in {folder} is damaged ({describe(error)}); delete that folder and "
            "run `spacy-fusion download`, or save your pipeline again."
        ) from error


@cache
def default_parser() -> Language:
    return load_parser(find_parser())


def parse_sentence(parser: Language, text: str) -> Doc:
    """Selection and the checks ask for many of the same sentences. They share the `Doc`, so none may change it."""
    return _remembered(parser, text) if len(text) <= _MAX_REMEMBERED else parser(text)


def forget_parses() -> None:
    _remembered.cache_clear()


@lru_cache(maxsize=512)
def _remembered(parser: Language, text: str) -> Doc:
    # The ruler is a fifth of the time, and changes nothing that we read but the tags of white space.
    return parser(text, disable=["attribute_ruler"] if text == " ".join(text.split()) else [])


def _fetch(target: Path) -> None:
    """Unpack beside `target` and rename, so that `target` is whole or absent. The caller holds the lock."""
    logger.info("Downloading %s (once).", NAME)
    scratch = target.with_name(f"{target.name}.partial")
    routes: list[Callable[[Path], None]] = [
        partial(_from_conda_forge, tool) for tool in _CONDA_TOOLS if shutil.which(tool)
    ]
    cause = ""
    for route in (*routes, _from_release):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(exist_ok=True)
        try:
            route(scratch)
            next(scratch.rglob(f"{_RELEASE}/config.cfg")).parent.rename(target)
            return
        except (
            OSError,
            HTTPException,
            subprocess.SubprocessError,
            zipfile.BadZipFile,
            StopIteration,
        ) as error:
            cause = describe(error)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    raise ModelError(
        f"Cannot download {NAME} ({cause}); check the connection and run `{sys.executable} -m spacy download {NAME}`."
    )


def _from_conda_forge(tool: str, scratch: Path) -> None:
    command = [tool, "create", "--yes", "--quiet", "--no-deps", "--prefix", str(scratch / "environment")]
    command += ["--override-channels", "--channel", "conda-forge", f"spacy-model-{NAME}={VERSION}"]
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL, timeout=_TIMEOUT_SECONDS)


def _from_release(scratch: Path) -> None:
    wheel = scratch / "model.whl"
    with urllib.request.urlopen(_WHEEL_URL, timeout=60) as response, wheel.open("wb") as stream:
        shutil.copyfileobj(response, stream)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch)
