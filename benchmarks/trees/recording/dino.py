"""DINOv2 as a classifier of small images, on Fashion-MNIST or Omniglot."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.trees.recording.attention import attend
from benchmarks.trees.recording.device import compiled, to_device
from benchmarks.trees.recording.encoder import WIDTH, Encoder, Layer, block_layers, body_parameters, layer_norm, linear
from benchmarks.trees.recording.model import Stack
from benchmarks.trees.recording.packed import DINO_SOURCE, load
from benchmarks.trees.recording.tasks import Task

HEADS = 6
BLOCKS = 12
NORM_EPSILON = 1e-6
LAYERS = (
    "norm1",
    "attention.attention.query",
    "attention.attention.key",
    "attention.attention.value",
    "attention.output.dense",
    "norm2",
    "mlp.fc1",
    "mlp.fc2",
)

IMAGE_SIZE = 70
PATCH_SIZE = 14
COLOR_CHANNELS = 3
WHITE = 255
PIXEL_MEAN = 0.45
PIXEL_DEVIATION = 0.225

FASHION_CLASSES = 10
CLASSES_PER_PAIR = 2
FIRST_OMNIGLOT_LABEL = FASHION_CLASSES
CHARACTERS_PER_GROUP = 27
OMNIGLOT_OFFSETS = 2
"""Five groups take 135 of the 136 characters, so a deal starts at the first character or at the second."""


class Dino(Encoder):
    """dinov2-small, whose features are the state of the class token."""

    rates = (5e-6, 1e-5, 2e-5)

    def __init__(self, pack: Path) -> None:
        self.weights, rows = load(pack / DINO_SOURCE.file)
        self.embeddings = self._embed(to_pixels(rows["x"]))
        super().__init__(body_parameters(self.weights, BLOCKS, LAYERS), rows["y"])

    def features(self, stack: Stack, rows: Tensor) -> Tensor:
        # The embeddings ask for a gradient so that the first block compiles as the others do.
        hidden = self.embeddings[rows].requires_grad_(torch.is_grad_enabled())
        for block in range(BLOCKS):
            scales = [self.weights[f"encoder.layer.{block}.layer_scale{number}.lambda1"] for number in (1, 2)]
            hidden = _block(hidden, scales, block_layers(stack, block, len(LAYERS)))
        weight = self.weights["layernorm.weight"]
        bias = self.weights["layernorm.bias"]
        return functional.layer_norm(hidden[:, :, 0], (WIDTH,), weight, bias, NORM_EPSILON)

    def _embed(self, pixels: Tensor) -> Tensor:
        """Return the embeddings of each image's class token and patches."""
        weight = self.weights["embeddings.patch_embeddings.projection.weight"]
        bias = self.weights["embeddings.patch_embeddings.projection.bias"]
        patches = functional.conv2d(pixels, weight, bias, stride=PATCH_SIZE).flatten(2).transpose(1, 2)
        class_tokens = self.weights["embeddings.cls_token"].expand(len(patches), -1, -1)
        return torch.cat([class_tokens, patches], 1) + self.weights["embeddings.position_embeddings"]


class DinoFashion(Dino):
    """DINOv2 on random pairs of Fashion-MNIST's classes, with one shared head."""

    def deal(self, rng: np.random.Generator, count: int) -> list[Task]:
        pairs = rng.permutation(FASHION_CLASSES)[: count * CLASSES_PER_PAIR].reshape(count, CLASSES_PER_PAIR)
        names = [f"{first}+{second}" for first, second in pairs]
        return self._make_tasks(names, pairs, rng, shares_head=True)


class DinoOmniglot(Dino):
    """DINOv2 on groups of consecutive Omniglot characters, with one head over the classes seen."""

    scored_rows = 128

    def deal(self, rng: np.random.Generator, count: int) -> list[Task]:
        first_label = FIRST_OMNIGLOT_LABEL + rng.integers(OMNIGLOT_OFFSETS)
        groups = first_label + np.arange(count * CHARACTERS_PER_GROUP).reshape(count, CHARACTERS_PER_GROUP)
        names = [f"letters{number}" for number in range(count)]
        return self._make_tasks(names, groups, rng, shares_head=False)


def to_pixels(images: np.ndarray) -> Tensor:
    """Return gray images as the model takes them: enlarged, in three channels, and standardized."""
    enlarged = functional.interpolate(to_device(images)[:, None] / WHITE, size=IMAGE_SIZE, mode="bilinear")
    return (enlarged.expand(-1, COLOR_CHANNELS, -1, -1) - PIXEL_MEAN) / PIXEL_DEVIATION


@compiled
def _block(hidden: Tensor, scales: list[Tensor], layers: list[Layer]) -> Tensor:
    attention_scale, feed_forward_scale = scales
    attention_norm, query, key, value, output, feed_forward_norm, expand, contract = layers
    normed = layer_norm(hidden, attention_norm, NORM_EPSILON)
    attended = attend(linear(normed, query), linear(normed, key), linear(normed, value), HEADS, bias=None)
    hidden = hidden + attention_scale * linear(attended, output)
    expanded = functional.gelu(linear(layer_norm(hidden, feed_forward_norm, NORM_EPSILON), expand))
    return hidden + feed_forward_scale * linear(expanded, contract)
