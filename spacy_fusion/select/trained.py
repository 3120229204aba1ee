"""The default selector: a small network on features of the text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load, save

from spacy_fusion.errors import describe
from spacy_fusion.files import damaged_folder, read_manifest, write_json
from spacy_fusion.records import Candidate, Sentence
from spacy_fusion.select.candidates import MANIFEST, WEIGHTS, Pairs, Selection, candidates_of
from spacy_fusion.select.features import PAIR_FEATURES, pair_features, sentence_features
from spacy_fusion.select.network import SelectorNetwork
from spacy_fusion.select.reports import centrality, placeless_states, report_share

FORMAT_VERSION = 1


class TrainedSelector:
    """Runs on the CPU on any machine: the network is too small to gain from a GPU."""

    def __init__(self, network: SelectorNetwork, selection: Selection) -> None:
        self.network = network
        self._selection = selection

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder / MANIFEST, FORMAT_VERSION)
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random numbers
            network = SelectorNetwork()
        try:
            network.load_state_dict(load((folder / WEIGHTS).read_bytes()))
            return cls(network.eval(), Selection.model_validate(manifest["selection"]))
        except Exception as error:  # safetensors, torch and pydantic share no base
            raise damaged_folder(folder, describe(error)) from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        weights = {name: weight.half().cpu() for name, weight in self.network.state_dict().items()}
        (folder / WEIGHTS).write_bytes(save(weights))
        write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, "selection": self._selection.model_dump()})

    @property
    def redundancy_weight(self) -> float:
        return self._selection.redundancy_weight

    @torch.inference_mode()
    def rank(self, sentences: Sequence[Sentence], *, expected: int, pairs: bool) -> list[Candidate]:
        described = sentence_features(sentences)
        states, weights = self.network.encode([described]), torch.ones(len(sentences))
        if share := report_share(sentences):
            states = states.lerp(placeless_states(self.network, described), share)
            weights = torch.from_numpy(centrality(sentences) ** share)
        alone = torch.arange(len(sentences)).unsqueeze(1).expand(-1, 2)
        values = self.network.score(states, alone, torch.zeros(len(sentences), PAIR_FEATURES)).sigmoid() * weights

        def pair_values(linked: Pairs) -> list[float]:
            members = torch.tensor(linked, dtype=torch.long).reshape(-1, 2)
            features = torch.from_numpy(pair_features(sentences, linked))
            return (self.network.score(states, members, features).sigmoid() * weights[members].mean(1)).tolist()

        return candidates_of(sentences, values.tolist(), pair_values if pairs else None, self._selection, expected)
