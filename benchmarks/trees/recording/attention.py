"""Multi-head attention for a stack. Hidden states have the axes checkpoint, row, token and feature."""

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.trees.recording.device import COMPUTE_DTYPE
from benchmarks.trees.recording.packed import PADDING_TOKEN

MASKED = -1e4
"""A logit to which a softmax gives no weight."""


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, heads: int, bias: Tensor | None, scale: float | None = None
) -> Tensor:
    """Return the attention's output, before its last projection."""
    output = functional.scaled_dot_product_attention(
        _split_heads(queries, heads), _split_heads(keys, heads), _split_heads(values, heads), bias, scale=scale
    )
    return output.transpose(1, 2).reshape(queries.shape)


def padding_bias(tokens: Tensor) -> Tensor:
    """Return the attention bias that hides the padding."""
    is_text = tokens.flatten(0, 1) != PADDING_TOKEN
    return torch.where(is_text, 0, MASKED).to(COMPUTE_DTYPE)[:, None, None]


def _split_heads(hidden: Tensor, heads: int) -> Tensor:
    """Return the states by row, head, token and feature, with the rows of all checkpoints on one axis."""
    return hidden.flatten(0, 1).unflatten(-1, (heads, -1)).transpose(1, 2)
