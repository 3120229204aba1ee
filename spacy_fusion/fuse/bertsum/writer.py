"""A Transformer decoder with its norms first, and a cache. Training runs it with one beam and every step at once."""

import torch
from torch import nn
from torch.nn.functional import scaled_dot_product_attention

KeysAndValues = tuple[torch.Tensor, torch.Tensor]


class _Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.queries = nn.Linear(width, width)
        self.memory = nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def remember(self, states: torch.Tensor) -> KeysAndValues:
        """Each [..., heads, length, head width], of [..., length, width]."""
        keys, values = self.memory(states).chunk(2, dim=-1)
        return self._by_head(keys), self._by_head(values)

    def forward(self, normed: torch.Tensor, memory: KeysAndValues, sees: torch.Tensor) -> torch.Tensor:
        """[batch, queries, width]. `sees` broadcasts to [batch, heads, queries, keys]; True lets a query see a key."""
        context = scaled_dot_product_attention(self._by_head(self.queries(normed)), *memory, attn_mask=sees)
        attended: torch.Tensor = self.out(context.transpose(1, 2).flatten(2))
        return attended

    def _by_head(self, states: torch.Tensor) -> torch.Tensor:
        return torch.unflatten(states, -1, (self.heads, -1)).transpose(-2, -3)


class WriterLayer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int) -> None:
        super().__init__()
        self.on_target = _Attention(width, heads)
        self.on_source = _Attention(width, heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, width)
        )
        self.dropout = nn.Dropout(0.1)

    def forward(
        self, states: torch.Tensor, past: KeysAndValues | None, source: KeysAndValues, is_token: torch.Tensor
    ) -> tuple[torch.Tensor, KeysAndValues]:
        """The next states, and `past` with the new steps.

        Args:
            states: [rows, beams, new steps, width].
            past: Each [rows, beams, heads, earlier steps, head width].
            source: Each [rows, heads, tokens, head width].
            is_token: [rows, tokens], False on padding.
        """
        normed = self.on_target.norm(states)
        keys, values = self.on_target.remember(normed)
        if past is not None:
            keys, values = torch.cat([past[0], keys], dim=3), torch.cat([past[1], values], dim=3)
        steps = torch.arange(keys.size(3), device=states.device)
        sees = steps <= steps[-states.size(2) :].unsqueeze(1)
        attended = self.on_target(normed.flatten(0, 1), (keys.flatten(0, 1), values.flatten(0, 1)), sees)
        states = states + self.dropout(attended.view_as(states))
        # A row's beams share its source, so they attend to it as so many queries.
        attended = self.on_source(self.on_source.norm(states).flatten(1, 2), source, is_token[:, None, None])
        states = states + self.dropout(attended.view_as(states))
        return states + self.dropout(self.feed_forward(states)), (keys, values)


class TransformerWriter(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(WriterLayer(width, heads, inner) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def remember(self, tokens: torch.Tensor) -> list[KeysAndValues]:
        return [layer.on_source.remember(tokens) for layer in self.layers if isinstance(layer, WriterLayer)]

    def forward(
        self, embedded: torch.Tensor, past: list[KeysAndValues], source: list[KeysAndValues], is_token: torch.Tensor
    ) -> tuple[torch.Tensor, list[KeysAndValues]]:
        """As a layer, with a list for all of them; `past` is empty at first."""
        states = embedded + _sinusoids(past[0][0].size(3) if past else 0, *embedded.shape[2:]).to(embedded)
        present = []
        for number, layer in enumerate(self.layers):
            states, remembered = layer(states, past[number] if past else None, source[number], is_token)
            present.append(remembered)
        return self.norm(states), present


def _sinusoids(first: int, steps: int, width: int) -> torch.Tensor:
    """[steps, width]."""
    angles = torch.arange(first, first + steps).unsqueeze(1) * 10_000 ** (-torch.arange(0, width, 2) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)
