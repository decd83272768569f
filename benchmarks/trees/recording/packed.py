"""Writes and reads the files of a pack. Each holds one model's weights and the encoded rows of its tasks."""

import io
import lzma
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from benchmarks.trees.recording.device import to_device

MAX_UNROUNDED_SIZE = 50_000
"""A matrix with more entries is rounded to 8 bits, with one scale for each row."""
MAX_INT8 = 127
MIN_SCALE = 1e-12

ROUNDED_PREFIX = "q:"
SCALE_PREFIX = "s:"
EXACT_PREFIX = "w:"

PADDING_TOKEN = 0


class Source(NamedTuple):
    """A pretrained model's name on Hugging Face, and its file in a pack."""

    name: str
    file: str


T5_SOURCE = Source("google-t5/t5-small", "t5/t5.xz")
MINILM_SOURCE = Source("sentence-transformers/all-MiniLM-L6-v2", "enc/minilm.xz")
DINO_SOURCE = Source("facebook/dinov2-small", "enc/dino.xz")


def save(path: Path, weights: dict[str, Tensor], **rows: ArrayLike) -> None:
    """Write a model's weights, and the arrays that describe its rows, to one compressed file."""
    arrays = dict(rows)
    for name, tensor in weights.items():
        weight = tensor.float().numpy()
        if weight.ndim == 2 and weight.size > MAX_UNROUNDED_SIZE:
            scale = np.abs(weight).max(1, keepdims=True) / MAX_INT8 + MIN_SCALE
            arrays[ROUNDED_PREFIX + name] = np.round(weight / scale).astype(np.int8)
            arrays[SCALE_PREFIX + name] = scale
        else:
            arrays[EXACT_PREFIX + name] = weight
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lzma.compress(buffer.getvalue(), preset=0))
    print(path, path.stat().st_size // 2**20, "MiB", flush=True)


def load(path: Path) -> tuple[dict[str, Tensor], dict[str, np.ndarray]]:
    """Return a file's weights, as floats on the device, and the arrays that describe its rows."""
    arrays = dict(np.load(io.BytesIO(lzma.decompress(path.read_bytes()))))
    weights = {}
    rows = {}
    for key, array in arrays.items():
        if key.startswith(ROUNDED_PREFIX):
            name = key.removeprefix(ROUNDED_PREFIX)
            weights[name] = to_device(array * arrays[SCALE_PREFIX + name]).float()
        elif key.startswith(EXACT_PREFIX):
            weights[key.removeprefix(EXACT_PREFIX)] = to_device(array).float()
        elif not key.startswith(SCALE_PREFIX):
            rows[key] = array
    return weights, rows
