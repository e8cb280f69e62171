"""A pretrained BERT-style encoder from Hugging Face, to fine-tune as a teacher or to serve.

It is written out here because `transformers` pins an older `tokenizers` than the service wants,
and because packing several utterances into each row spares nearly all padding.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import torch
from huggingface_hub import hf_hub_download
from pydantic import NonNegativeInt, PositiveInt
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from turntag.engine.text import PADDING, Tokens
from turntag.errors import InvalidInputError
from turntag_training.model.encoders.encoder import Encoder, Options

# A longer text keeps its start and its end, which say most about its act.
_ROW, _KEPT_END = 48, 16

_PRETRAINED_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "contract_norm": "output.LayerNorm",
}


class TransformerOptions(Options, frozen=True):
    kind: Literal["transformer"] = "transformer"
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The recipe's word vectors must be this model's, at their own size."""
    layers: PositiveInt = 6
    """How many of its layers to keep, from the bottom."""
    frozen: NonNegativeInt = 0
    """How many of those stay as they are, which makes training faster."""

    def build(self, words: nn.Embedding) -> Encoder:
        return Transformer(words, self)


class Transformer(Encoder):
    def __init__(self, words: nn.Embedding, options: TransformerOptions) -> None:
        super().__init__(words, words.embedding_dim)
        config = json.loads(Path(hf_hub_download(options.model, "config.json")).read_bytes())
        if config["hidden_size"] != self.size:
            raise InvalidInputError(
                f"{options.model} needs its own word vectors, of size {config['hidden_size']}, and "
                f"the recipe's have {self.size}. Use a recipe that extends `transformer`."
            )
        weights = load_file(hf_hub_download(options.model, "model.safetensors"))
        self.positions = nn.Embedding.from_pretrained(  # type: ignore[no-untyped-call]
            weights["embeddings.position_embeddings.weight"][:_ROW]
            + weights["embeddings.token_type_embeddings.weight"][0],
            freeze=False,
        )
        self.input_norm = nn.LayerNorm(self.size, eps=1e-12)
        _load(self.input_norm, weights, "embeddings.LayerNorm")
        self.layers = nn.ModuleList()
        for number in range(options.layers):
            layer = _Layer(self.size, config["intermediate_size"], config["num_attention_heads"])
            for ours, theirs in _PRETRAINED_NAMES.items():
                _load(layer.get_submodule(ours), weights, f"encoder.layer.{number}.{theirs}")
            self.layers.append(layer)
        if options.frozen:
            for module in (self.positions, self.input_norm, *self.layers[: options.frozen]):
                module.requires_grad_(False)

    def forward(self, tokens: Tensor) -> Tensor:
        """The form that is exported, with a row for each text."""
        positions = torch.arange(tokens.shape[1], device=tokens.device)[:_ROW]
        skipped = ((tokens != PADDING).sum(dim=1, keepdim=True) - _ROW).clamp(min=0)
        tokens = tokens.gather(1, positions + skipped * (positions >= _ROW - _KEPT_END))
        real = tokens != PADDING
        x = self._states(tokens, positions, real[:, None, None])
        return functional.layer_norm((x * real[:, :, None]).sum(dim=1), (self.size,))

    def encode(self, rows: Sequence[Tokens]) -> Tensor:
        """The form that is trained, with several texts in a row and each text only once."""
        distinct: dict[tuple[int, ...], int] = {}
        numbers = [distinct.setdefault(_shorten(row), len(distinct)) for row in rows]
        packed = torch.tensor(_pack(list(distinct)), device=self.words.weight.device)
        tokens, positions, owners = packed.unbind(dim=2)  # each (rows, _ROW)
        x = self._states(tokens, positions, (owners[:, :, None] == owners[:, None, :])[:, None])
        sums = x.new_zeros(len(distinct) + 1, self.size)
        sums = sums.index_add(0, owners.flatten(), x.flatten(0, 1))
        return functional.layer_norm(sums[numbers], (self.size,))

    def _states(self, tokens: Tensor, positions: Tensor, mask: Tensor) -> Tensor:
        """(rows, length) -> (rows, length, size)."""
        x: Tensor = self.input_norm(self.words(tokens) + self.positions(positions))
        for layer in self.layers:
            x = layer(x, mask)
        return x


class _Layer(nn.Module):
    def __init__(self, size: int, inner: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.mix = (nn.Linear(size, size) for _ in range(4))
        self.expand, self.contract = nn.Linear(size, inner), nn.Linear(inner, size)
        self.mix_norm, self.contract_norm = (nn.LayerNorm(size, eps=1e-12) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """(rows, length, size) -> the same, attending where the mask is true."""
        q, k, v = (
            project(x).view(*x.shape[:2], self.heads, -1).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(q, k, v, mask)
        x = self.mix_norm(x + self.mix(attended.transpose(1, 2).flatten(2)))
        output: Tensor = self.contract_norm(x + self.contract(functional.gelu(self.expand(x))))
        return output


def _load(module: nn.Module, weights: dict[str, Tensor], prefix: str) -> None:
    module.load_state_dict({name: weights[f"{prefix}.{name}"] for name in ("weight", "bias")})


def _shorten(row: Tokens) -> tuple[int, ...]:
    return tuple(row) if len(row) <= _ROW else (*row[: _ROW - _KEPT_END], *row[-_KEPT_END:])


def _pack(texts: list[tuple[int, ...]]) -> list[list[tuple[int, int, int]]]:
    """Rows of (token, position in its text, number of its text): longest first, first fit."""
    rows: list[list[tuple[int, int, int]]] = []
    for owner, text in sorted(enumerate(texts), key=lambda item: -len(item[1])):
        row = next((row for row in rows if len(row) + len(text) <= _ROW), None)
        if row is None:
            rows.append(row := [])
        row += [(token, position, owner) for position, token in enumerate(text)]
    return [row + [(PADDING, 0, len(texts))] * (_ROW - len(row)) for row in rows]
