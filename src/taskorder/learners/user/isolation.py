"""The process's own random generators and threads, set for a while and then put back.

PyTorch is no dependency, so it is set only where a user's code has imported it.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from threadpoolctl import threadpool_limits


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """A user's learner may draw from these unawares, as dropout does."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
            for generator in (torch.default_generator, *gpus):
                undo.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """The matrices are small, so more threads only wait for each other."""
    with ExitStack() as undo:
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        undo.enter_context(threadpool_limits(1))
        yield
