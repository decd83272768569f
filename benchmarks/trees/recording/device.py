"""The device, and the sizes that depend on it. A GPU makes a full recording, and a CPU only a tiny trial."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike

HAS_GPU = torch.cuda.is_available()
DEVICE = "cuda" if HAS_GPU else "cpu"
COMPUTE_DTYPE = torch.bfloat16 if HAS_GPU else torch.float32

FULL_TASK_COUNT = 5
TASK_COUNT = FULL_TASK_COUNT if HAS_GPU else 2
STACK_SIZE = 40 if HAS_GPU else 2
BATCH_SIZE = 16 if HAS_GPU else 2
SCORING_BATCH_SIZE = 64 if HAS_GPU else 2

TRIAL_STEPS = 1
TRIAL_SCORED_ROWS = 2

torch._dynamo.config.cache_size_limit = 64
torch._dynamo.config.suppress_errors = True  # a function that cannot be compiled runs as it is

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile a function for fixed shapes if there is a GPU."""
    return torch.compile(function, dynamic=False) if HAS_GPU else function


def to_device(values: ArrayLike) -> torch.Tensor:
    """Return the values as a tensor on the device."""
    return torch.as_tensor(np.asarray(values), device=DEVICE)
