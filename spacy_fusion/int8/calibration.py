"""What passes through a model's layers on ordinary text.

A few channels of the layer norms are many times the size of the rest, and would use up the 255 levels. Knowing
which, the graph moves their size into the weights, as in SmoothQuant (Xiao et al. 2023). The mean input of each
other layer lets it correct the bias that rounding leaves (Nagel et al. 2019).
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import torch

from spacy_fusion.int8.graph import Calibration, Channels
from spacy_fusion.models.pieces import Pieces

_EXAMPLES = (
    (
        "exact prose more: The city of Halden will close its two oldest libraries in June, the mayor said on Friday.",
        "few: Both buildings need new roofs, which would cost about $3.5 million.",
        " Halden will close its two oldest libraries, which need new roofs, in June.",
    ),
    (
        'exact prose few: "We never expected to win," coach Ines Barros told reporters after the 2-1 victory.',
        "more: She has led the team since 2019, and has not lost a home match this season.",
        " Coach Ines Barros, who has led the team since 2019, said they never expected to win.",
    ),
    (
        "exact prose most: Researchers who followed 12,000 patients for a decade found that those who slept less "
        "than six hours a night were more likely to fall ill, although the study doesn't show why.",
        " Patients who slept less than six hours a night were more likely to fall ill.",
    ),
    (
        "exact prose all: A man was arrested near the U.S. border.",
        "all: Police say he is 34 and was carrying stolen paintings.",
        " Police say a man, 34, was arrested near the U.S. border and was carrying stolen paintings.",
    ),
)


class _InDouble(torch.overrides.TorchFunctionMode):
    """In float32 the sums would change with the number of threads, and two conversions would round apart."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        def widened(value: Any) -> Any:
            is_widened = func in (torch.nn.functional.linear, torch.nn.functional.layer_norm)
            return value.double() if is_widened and isinstance(value, torch.Tensor) else value

        return func(*map(widened, args), **{name: widened(value) for name, value in (kwargs or {}).items()})


def calibrate_bart(model: Any, pieces: Pieces) -> Calibration:
    opening = pieces.opening
    inputs = [
        {
            "input_ids": [*opening, *(token for one in sources for token in (*pieces.encode(one), pieces.end_id))],
            "decoder_input_ids": [model.config.decoder_start_token_id, *opening, *pieces.encode(target)],
        }
        for *sources, target in _EXAMPLES
    ]
    return _calibrate(model.model, inputs)


def calibrate_encoder(model: Any, pieces: Pieces) -> Calibration:
    pairs = [(" ".join(one.partition(": ")[2] for one in sources), target) for *sources, target in _EXAMPLES]
    return _calibrate(model, [{"input_ids": pieces.encode_marked(*pair)} for pair in pairs])


def _calibrate(model: Any, inputs: Sequence[Mapping[str, list[int]]]) -> Calibration:
    seen: defaultdict[torch.nn.Module, list[torch.Tensor]] = defaultdict(list)  # each [tokens, width]

    def keep(layer: torch.nn.Module, given: tuple[torch.Tensor, ...], made: torch.Tensor) -> None:
        seen[layer].append((made if isinstance(layer, torch.nn.LayerNorm) else given[0]).flatten(0, -2))

    with ExitStack() as hooks, _InDouble():
        for layer in (one for one in model.modules() if isinstance(one, torch.nn.LayerNorm | torch.nn.Linear)):
            hooks.enter_context(layer.register_forward_hook(keep))
        for one in inputs:
            model(**{name: torch.tensor([ids[: model.config.max_position_embeddings]]) for name, ids in one.items()})
    return {layer: Channels(*torch.std_mean(torch.cat(states), 0)) for layer, states in seen.items()}
