"""MiniLM as a classifier of intents, on CLINC150 or Banking77."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.trees.recording.attention import attend, padding_bias
from benchmarks.trees.recording.device import compiled, to_device
from benchmarks.trees.recording.encoder import WIDTH, Encoder, Layer, block_layers, body_parameters, layer_norm, linear
from benchmarks.trees.recording.model import Stack
from benchmarks.trees.recording.packed import MINILM_SOURCE, PADDING_TOKEN, load
from benchmarks.trees.recording.tasks import Task

HEADS = 12
BLOCKS = 6
NORM_EPSILON = 1e-12
LAYERS = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)

CLINC_DOMAINS = 10
INTENTS_PER_DOMAIN = 15
FIRST_BANKING_LABEL = CLINC_DOMAINS * INTENTS_PER_DOMAIN
BANKING_INTENTS = 77
INTENTS_PER_GROUP = 8


class MiniLM(Encoder):
    """all-MiniLM-L6-v2, whose features are the mean over a text's tokens."""

    rates = (2e-5, 5e-5, 1e-4)

    def __init__(self, pack: Path) -> None:
        self.weights, rows = load(pack / MINILM_SOURCE.file)
        self.inputs = to_device(rows["x"]).long()
        self.domain_names = rows["names"]
        super().__init__(body_parameters(self.weights, BLOCKS, LAYERS), rows["y"])

    def features(self, stack: Stack, rows: Tensor) -> Tensor:
        tokens = self.inputs[rows]
        hidden = self._embed(tokens)
        bias = padding_bias(tokens)
        for block in range(BLOCKS):
            hidden = _block(hidden, bias, block_layers(stack, block, len(LAYERS)))
        is_text = tokens != PADDING_TOKEN
        return (hidden * is_text[..., None]).sum(2) / is_text.sum(2, keepdim=True)

    def _embed(self, tokens: Tensor) -> Tensor:
        """Return the embeddings. They ask for a gradient so that the first block compiles as the others do."""
        words = self.weights["embeddings.word_embeddings.weight"][tokens]
        positions = self.weights["embeddings.position_embeddings.weight"]
        segment = self.weights["embeddings.token_type_embeddings.weight"][0]
        weight = self.weights["embeddings.LayerNorm.weight"]
        bias = self.weights["embeddings.LayerNorm.bias"]
        hidden = functional.layer_norm(words + positions + segment, (WIDTH,), weight, bias, NORM_EPSILON)
        return hidden.requires_grad_(torch.is_grad_enabled())


class MiniLMClinc(MiniLM):
    """MiniLM on the domains of CLINC150, with one head over the classes seen."""

    def deal(self, rng: np.random.Generator, count: int) -> list[Task]:
        domains = sorted(rng.choice(CLINC_DOMAINS, count, replace=False))
        names = [str(self.domain_names[domain]) for domain in domains]
        groups = [range(domain * INTENTS_PER_DOMAIN, (domain + 1) * INTENTS_PER_DOMAIN) for domain in domains]
        return self._make_tasks(names, groups, rng, shares_head=False)


class MiniLMBanking(MiniLM):
    """MiniLM on random groups of Banking77's intents, with one shared head."""

    def deal(self, rng: np.random.Generator, count: int) -> list[Task]:
        labels = FIRST_BANKING_LABEL + rng.permutation(BANKING_INTENTS)
        groups = labels[: count * INTENTS_PER_GROUP].reshape(count, INTENTS_PER_GROUP)
        names = [f"group{number}" for number in range(count)]
        return self._make_tasks(names, groups, rng, shares_head=True)


@compiled
def _block(hidden: Tensor, bias: Tensor, layers: list[Layer]) -> Tensor:
    query, key, value, output, attention_norm, expand, contract, last_norm = layers
    attended = attend(linear(hidden, query), linear(hidden, key), linear(hidden, value), HEADS, bias)
    hidden = layer_norm(hidden + linear(attended, output), attention_norm, NORM_EPSILON)
    expanded = functional.gelu(linear(hidden, expand))
    return layer_norm(hidden + linear(expanded, contract), last_norm, NORM_EPSILON)
