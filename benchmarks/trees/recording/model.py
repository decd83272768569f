"""What training and scoring need from a pretrained model."""

from typing import Protocol

import numpy as np
from torch import Tensor

from benchmarks.trees.recording.tasks import Task

Checkpoint = list[Tensor]
"""The trainable parameters of a model."""
Stack = list[Tensor]
"""The parameters of many checkpoints. The first axis of each tensor is the checkpoint."""

HEAD_OUTPUTS = 256
"""The outputs of a classifier's head, which are enough for the classes of any family."""


class Model(Protocol):
    """A pretrained model with its rows, whose forward pass runs a whole stack."""

    steps: int
    """The steps of one training on one task."""
    scored_rows: int
    """The validation rows of each task, and also its test rows."""
    rates: tuple[float, ...]
    """The learning rates that tuning tries, lowest first."""

    def deal(self, rng: np.random.Generator, count: int) -> list[Task]:
        """Draw so many tasks."""

    def start(self, seed: int) -> Checkpoint:
        """Return the checkpoint before any training."""

    def rate_factor(self, parameter: int) -> float:
        """Return the factor on the learning rate of the parameter at this index of a checkpoint."""

    def forward(self, stack: Stack, rows: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """Return the loss, and whether the prediction is right, by checkpoint and row.

        Args:
            stack: The checkpoints.
            rows: By checkpoint, the rows of its batch.
            seen: By checkpoint and output of the head, whether a task that it has learned uses that output.
        """
