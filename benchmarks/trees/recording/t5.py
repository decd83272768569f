"""T5 with LoRA adapters, on text-to-text tasks. The checkpoints of a stack share the frozen weights."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.trees.recording.attention import MASKED, attend, padding_bias
from benchmarks.trees.recording.device import COMPUTE_DTYPE, DEVICE, compiled, to_device
from benchmarks.trees.recording.model import Checkpoint, Stack
from benchmarks.trees.recording.packed import PADDING_TOKEN, T5_SOURCE, load
from benchmarks.trees.recording.tasks import Task, split

WIDTH = 512
HEADS = 8
BLOCKS = 6
NORM_EPSILON = 1e-6
POSITION_BUCKETS = 32
MAX_DISTANCE = 128

LORA_RANK = 8
LORA_SCALE = 4
FACTORS_PER_LAYER = 4
"""An attention layer has two LoRA factors for its queries, and then two for its values."""
ATTENTION_LAYERS = [
    *(f"encoder.block.{block}.layer.0" for block in range(BLOCKS)),
    *(f"decoder.block.{block}.layer.{layer}" for block in range(BLOCKS) for layer in (0, 1)),
]

SPLIT_SEED = 0


class T5:
    """t5-small with LoRA on every query and value. The score is exact match. `Model` describes the methods."""

    steps = 64
    scored_rows = 256
    rates = (1e-3, 2e-3, 4e-3)

    def __init__(self, pack: Path) -> None:
        weights, rows = load(pack / T5_SOURCE.file)
        self.weights = {name: each if "norm" in name else each.to(COMPUTE_DTYPE) for name, each in weights.items()}
        self.inputs = to_device(rows["x"]).long()
        self.targets = to_device(rows["y"]).long()
        rng = np.random.default_rng(SPLIT_SEED)
        self.tasks = [
            split(str(name), np.flatnonzero(rows["task"] == number), rng, self.scored_rows)
            for number, name in enumerate(rows["names"])
        ]
        self.encoder_bias = self._position_bias("encoder", self.inputs.shape[1])
        self.decoder_bias = self._position_bias("decoder", self.targets.shape[1])

    def deal(self, rng: np.random.Generator, count: int) -> list[Task]:
        chosen = sorted(rng.choice(len(self.tasks), count, replace=False))
        return [self.tasks[index] for index in chosen]

    def start(self, seed: int) -> Checkpoint:
        generator = torch.Generator().manual_seed(seed)
        checkpoint = []
        for _ in range(len(ATTENTION_LAYERS) * FACTORS_PER_LAYER // 2):
            down = (torch.rand(WIDTH, LORA_RANK, generator=generator) * 2 - 1) * WIDTH**-0.5
            up = torch.zeros(LORA_RANK, WIDTH, device=DEVICE)
            checkpoint += [down.to(DEVICE), up]
        return checkpoint

    def rate_factor(self, parameter: int) -> float:
        return 1.0

    def forward(self, stack: Stack, rows: Tensor, seen: Tensor | None = None) -> tuple[Tensor, Tensor]:
        inputs = self.inputs[rows]
        targets = self.targets[rows]
        padding = padding_bias(inputs)

        hidden = self._embed(inputs)
        encoder_bias = self.encoder_bias + padding
        for block in range(BLOCKS):
            hidden = self._attention(stack, f"encoder.block.{block}.layer.0", hidden, encoder_bias)
            hidden = self._feed_forward(f"encoder.block.{block}.layer.1", hidden)
        encoded = _rms_norm(hidden, self.weights["encoder.final_layer_norm.weight"])

        hidden = self._embed(functional.pad(targets[..., :-1], (1, 0)))  # the decoder starts from the padding token
        for block in range(BLOCKS):
            hidden = self._attention(stack, f"decoder.block.{block}.layer.0", hidden, self.decoder_bias)
            hidden = self._attention(stack, f"decoder.block.{block}.layer.1", hidden, padding, encoded)
            hidden = self._feed_forward(f"decoder.block.{block}.layer.2", hidden)
        last_norm = self.weights["decoder.final_layer_norm.weight"]
        return _loss_and_match(hidden, last_norm, self.weights["shared.weight"], targets)

    def _embed(self, tokens: Tensor) -> Tensor:
        """Return the embeddings. They ask for a gradient so that the first block compiles as the others do."""
        return self.weights["shared.weight"][tokens].float().requires_grad_(torch.is_grad_enabled())

    def _attention(
        self, stack: Stack, layer: str, hidden: Tensor, bias: Tensor, encoded: Tensor | None = None
    ) -> Tensor:
        """Apply a layer that attends to the encoder's output if that is given, and otherwise to its own input."""
        kind = "SelfAttention" if encoded is None else "EncDecAttention"
        names = ["layer_norm", f"{kind}.q", f"{kind}.k", f"{kind}.v", f"{kind}.o"]
        weights = [self.weights[f"{layer}.{name}.weight"] for name in names]
        first = ATTENTION_LAYERS.index(layer) * FACTORS_PER_LAYER
        return _attention_layer(hidden, encoded, bias, weights, stack[first : first + FACTORS_PER_LAYER])

    def _feed_forward(self, layer: str, hidden: Tensor) -> Tensor:
        names = ["layer_norm", "DenseReluDense.wi", "DenseReluDense.wo"]
        return _feed_forward_layer(hidden, [self.weights[f"{layer}.{name}.weight"] for name in names])

    def _position_bias(self, side: str, length: int) -> Tensor:
        """Return the attention bias for relative positions. That of the decoder also hides later tokens."""
        offsets = torch.arange(length)[None] - torch.arange(length)[:, None]
        is_later = offsets > 0
        if side == "encoder":
            per_direction = POSITION_BUCKETS // 2
            buckets = per_direction * is_later + _distance_buckets(offsets.abs(), per_direction)
        else:
            buckets = _distance_buckets((-offsets).clamp(min=0), POSITION_BUCKETS)
        table = self.weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        bias = table[to_device(buckets)].permute(2, 0, 1)[None]
        if side == "decoder":
            bias = bias.masked_fill(to_device(is_later), MASKED)
        return bias.contiguous()


def _distance_buckets(distances: Tensor, count: int) -> Tensor:
    """Return each distance's bucket. Half of the buckets hold one distance each, and the rest grow logarithmically."""
    exact = count // 2
    growth = torch.log(distances.clamp(min=1) / exact) / math.log(MAX_DISTANCE / exact)
    wide = (exact + (growth * exact).long()).clamp(max=count - 1)
    return torch.where(distances < exact, distances, wide)


def _rms_norm(hidden: Tensor, weight: Tensor) -> Tensor:
    return (hidden * torch.rsqrt(hidden.pow(2).mean(-1, keepdim=True) + NORM_EPSILON) * weight).to(COMPUTE_DTYPE)


def _lora(hidden: Tensor, weight: Tensor, down: Tensor, up: Tensor) -> Tensor:
    """Apply a frozen projection, and add each checkpoint's low-rank update."""
    frozen = functional.linear(hidden, weight)
    update = hidden.flatten(1, 2) @ down.to(COMPUTE_DTYPE) @ up.to(COMPUTE_DTYPE)
    return frozen + LORA_SCALE * update.view(hidden.shape)


@compiled
def _attention_layer(
    hidden: Tensor, encoded: Tensor | None, bias: Tensor, weights: list[Tensor], factors: list[Tensor]
) -> Tensor:
    norm, query, key, value, output = weights
    query_down, query_up, value_down, value_up = factors
    normed = _rms_norm(hidden, norm)
    source = normed if encoded is None else encoded
    queries = _lora(normed, query, query_down, query_up)
    keys = functional.linear(source, key)
    values = _lora(source, value, value_down, value_up)
    return hidden + functional.linear(attend(queries, keys, values, HEADS, bias, scale=1.0), output)


@compiled
def _feed_forward_layer(hidden: Tensor, weights: list[Tensor]) -> Tensor:
    norm, expand, contract = weights
    expanded = functional.linear(_rms_norm(hidden, norm), expand).relu()
    return hidden + functional.linear(expanded, contract)


@compiled
def _loss_and_match(hidden: Tensor, norm: Tensor, embedding: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return each row's mean loss per token, and whether all of its tokens are predicted."""
    logits = functional.linear(_rms_norm(hidden, norm) * WIDTH**-0.5, embedding).float()
    is_text = targets != PADDING_TOKEN
    losses = (logits.logsumexp(-1) - logits.gather(-1, targets[..., None])[..., 0]) * is_text
    is_right = (logits.argmax(-1) == targets) | ~is_text
    return losses.sum(-1) / is_text.sum(-1), is_right.all(-1)
