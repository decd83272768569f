"""What MiniLM and DINOv2 share: a linear head on an encoder whose blocks are all fine-tuned."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.trees.recording.attention import MASKED
from benchmarks.trees.recording.device import COMPUTE_DTYPE, DEVICE, to_device
from benchmarks.trees.recording.model import HEAD_OUTPUTS, Checkpoint, Stack
from benchmarks.trees.recording.tasks import Task, split

WIDTH = 384
HEAD_RATE_FACTOR = 50.0

Layer = list[Tensor]
"""The weight and the bias of a layer, each by checkpoint."""


class Encoder(ABC):
    """A classifier whose head covers the classes seen so far, or is shared by all tasks.

    A deal sets the targets of the rows, so only the tasks of the latest deal can be trained and scored. `Model`
    describes the methods.

    Args:
        body: The weight and the bias of each layer of each block.
        labels: The class of each row in the pack.
    """

    steps = 32
    scored_rows = 256
    rates: tuple[float, ...]

    def __init__(self, body: list[Tensor], labels: np.ndarray) -> None:
        self.body = body
        self.labels = labels
        self._reset_targets()

    @abstractmethod
    def deal(self, rng: np.random.Generator, count: int) -> list[Task]:
        """Draw so many tasks."""

    @abstractmethod
    def features(self, stack: Stack, rows: Tensor) -> Tensor:
        """Return the input of the head, by checkpoint and row."""

    def start(self, seed: int) -> Checkpoint:
        head_weight = torch.zeros(HEAD_OUTPUTS, WIDTH, device=DEVICE)
        head_bias = torch.zeros(HEAD_OUTPUTS, device=DEVICE)
        return [*self.body, head_weight, head_bias]

    def rate_factor(self, parameter: int) -> float:
        return 1.0 if parameter < len(self.body) else HEAD_RATE_FACTOR

    def forward(self, stack: Stack, rows: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        head_weight, head_bias = stack[-2:]
        logits = self.features(stack, rows) @ head_weight.transpose(1, 2) + head_bias[:, None]
        allowed = seen[:, None]
        if not torch.is_grad_enabled():  # a task that is not yet learned is scored among the classes seen and its own
            allowed = allowed | self.task_outputs[rows]
        logits = logits.masked_fill(~allowed, MASKED)
        targets = self.targets[rows]
        losses = functional.cross_entropy(logits.transpose(1, 2), targets, reduction="none")
        return losses, logits.argmax(-1) == targets

    def _make_tasks(
        self, names: Iterable[str], groups: Iterable[Sequence[int]], rng: np.random.Generator, shares_head: bool
    ) -> list[Task]:
        """Return one task for each group of classes, and give each class its output of the head."""
        self._reset_targets()
        tasks = []
        for name, group in zip(names, groups, strict=True):
            rows = np.flatnonzero(np.isin(self.labels, group))
            outputs = range(len(group)) if shares_head else [int(label) for label in group]
            for label, output in zip(group, outputs, strict=True):
                self.targets[to_device(self.labels == label)] = output
                self.task_outputs[to_device(rows), output] = True
            tasks.append(split(name, rows, rng, self.scored_rows, outputs))
        return tasks

    def _reset_targets(self) -> None:
        self.targets = to_device(self.labels).long().clone()
        """By row, the right output of the head."""
        self.task_outputs = torch.zeros(len(self.labels), HEAD_OUTPUTS, dtype=torch.bool, device=DEVICE)
        """By row and output, whether the row's task uses that output."""


def body_parameters(weights: dict[str, Tensor], blocks: int, layers: Sequence[str]) -> list[Tensor]:
    """Return the weight and the bias of these layers, block by block."""
    parameters = []
    for block in range(blocks):
        for layer in layers:
            parameters.append(weights[f"encoder.layer.{block}.{layer}.weight"])
            parameters.append(weights[f"encoder.layer.{block}.{layer}.bias"])
    return parameters


def block_layers(stack: Stack, block: int, count: int) -> list[Layer]:
    """Return the layers of one block, in a stack whose blocks have `count` layers each."""
    return [stack[2 * layer : 2 * layer + 2] for layer in range(block * count, (block + 1) * count)]


def linear(hidden: Tensor, layer: Layer) -> Tensor:
    """Apply each checkpoint's own linear layer."""
    weight, bias = layer
    product = hidden.to(COMPUTE_DTYPE).flatten(1, 2) @ weight.to(COMPUTE_DTYPE).transpose(1, 2)
    return (product + bias.to(COMPUTE_DTYPE)[:, None]).unflatten(1, hidden.shape[1:3])


def layer_norm(hidden: Tensor, layer: Layer, epsilon: float) -> Tensor:
    """Apply each checkpoint's own layer normalization."""
    weight, bias = layer
    normed = functional.layer_norm(hidden.float(), hidden.shape[-1:], eps=epsilon)
    return normed * weight[:, None, None] + bias[:, None, None]
