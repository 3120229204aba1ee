"""Running a graph."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from spacy_fusion.errors import ModelError, describe

Arrays = dict[str, NDArray[Any]]

PROBE = "probe.onnx"  # beside each graph, since building it would import onnx at every start
PROBE_SIZE = 64
_FATAL = 4  # its errors reach us as exceptions, so it need not print them too


class Session:
    """It runs on the thread that calls it, so threads and forked children can all use one."""

    def __init__(self, path: Path) -> None:
        try:
            self._session = _opened(path, unsigned=_signed_weights_overflow(path.with_name(PROBE)))
        except Exception as error:  # the runtime's exceptions share no base
            raise ModelError(f"Cannot open {path} ({describe(error)}); set precision to float32.") from error
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, inputs: Mapping[str, NDArray[Any]]) -> Arrays:
        # A masked score underflows through denormal numbers, which are slow. The flag is this thread's own.
        was_flushing = sys.float_info.min / 2 == 0
        torch.set_flush_denormal(True)
        try:
            return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))
        finally:
            torch.set_flush_denormal(was_flushing)


def _opened(model: Path, *, unsigned: bool) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL
    options.enable_mem_pattern = False  # it would keep a plan for every shape that it has seen
    if unsigned:
        options.add_session_config_entry("session.x64quantprecision", "1")  # exact anywhere, but slower
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _signed_weights_overflow(probe: Path) -> bool:
    """x86 processors without VNNI add two products in 16 bits, and clip the sum without a word."""
    (sums,) = _opened(probe, unsigned=False).run(None, {"rows": np.full((PROBE_SIZE, PROBE_SIZE), 255, np.uint8)})
    return bool((sums != PROBE_SIZE * 255 * 127).any())
