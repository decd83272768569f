"""Trains and scores a stack of checkpoints at once. Every stack is filled to one size, since shapes are compiled."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from benchmarks.trees.recording.device import HAS_GPU, SCORING_BATCH_SIZE, STACK_SIZE, to_device
from benchmarks.trees.recording.model import HEAD_OUTPUTS, Checkpoint, Model, Stack
from benchmarks.trees.recording.tasks import Task

SCORE_NAMES = ("validation", "test", "validation_loss", "test_loss")

Item = TypeVar("Item")


def stacked(checkpoints: Sequence[Checkpoint]) -> Stack:
    """Return a stack with copies of these checkpoints."""
    return [torch.stack(parameter) for parameter in zip(*_filled(checkpoints), strict=True)]


def checkpoint_at(stack: Stack, index: int) -> Checkpoint:
    """Return one checkpoint of a stack, without copying it."""
    return [parameter[index] for parameter in stack]


def train(
    model: Model, stack: Stack, batches: Sequence[np.ndarray], learned: Sequence[Sequence[Task]], rate: float
) -> Stack:
    """Train a stack in place and return it, with a new Adam whose rate falls linearly to 0.

    Args:
        model: The model that the checkpoints belong to.
        stack: The checkpoints.
        batches: By checkpoint, the rows of each step.
        learned: By checkpoint, the tasks that it has learned after this training.
        rate: The learning rate of the first step.
    """
    rows_by_step = to_device(np.stack(_filled(batches), 1))
    seen = _seen_outputs(learned)
    by_factor: dict[float, list[Tensor]] = {}
    for index, parameter in enumerate(stack):
        by_factor.setdefault(model.rate_factor(index), []).append(parameter.requires_grad_())
    groups = [{"params": parameters, "lr": rate * factor} for factor, parameters in by_factor.items()]
    optimizer = torch.optim.Adam(groups, fused=HAS_GPU)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / len(rows_by_step))
    for rows in rows_by_step:
        losses, _ = model.forward(stack, rows, seen)
        losses.mean(1).sum().backward()  # the sum gives each checkpoint the gradient of its own mean loss
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return [parameter.detach() for parameter in stack]


@torch.no_grad()
def score(model: Model, stack: Stack, tasks: Sequence[Task], learned: Sequence[Sequence[Task]]) -> np.ndarray:
    """Return the scores by checkpoint, by task and by `SCORE_NAMES`. `learned` has each checkpoint's learned tasks."""
    splits = [rows[: model.scored_rows] for task in tasks for rows in (task.validation, task.test)]
    seen = _seen_outputs(learned)
    losses = []
    matches = []
    for rows in to_device(np.concatenate(splits)).split(SCORING_BATCH_SIZE):
        loss, is_right = model.forward(stack, rows.expand(STACK_SIZE, -1), seen)
        losses.append(loss)
        matches.append(is_right)
    scores = torch.cat([_split_means(matches, len(tasks)), _split_means(losses, len(tasks))], -1)
    return scores.cpu().numpy()[: len(learned)]


def _split_means(batches: list[Tensor], task_count: int) -> Tensor:
    """Return the means by checkpoint and task, over the validation rows and over the test rows."""
    return torch.cat(batches, 1).float().view(STACK_SIZE, task_count, 2, -1).mean(-1)


def _seen_outputs(learned: Sequence[Sequence[Task]]) -> Tensor:
    """Return, by checkpoint and output of the head, whether a learned task uses that output."""
    seen = np.zeros((STACK_SIZE, HEAD_OUTPUTS), dtype=bool)
    for index, tasks in enumerate(_filled(learned)):
        for task in tasks:
            seen[index, list(task.classes)] = True
    return to_device(seen)


def _filled(items: Sequence[Item]) -> list[Item]:
    """Return the items, with the first repeated until they fill a stack."""
    repeats = [items[0]] * (STACK_SIZE - len(items))
    return [*items, *repeats]
