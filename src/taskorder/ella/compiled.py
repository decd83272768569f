"""How kernels are compiled and cached.

numba does not notice an edit to a kernel that is called from another file, so kernels that call
each other always share a file.
"""

import atexit
import functools
import shutil
import tempfile
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use. The cache lies beside the source, else in the user's cache folder."""
    compile_ = numba.njit(cache=True, error_model="numpy", fastmath={"contract"})
    try:
        return cast(F, compile_(function))
    except RuntimeError:  # neither place can be written to
        vars(numba.config)["CACHE_DIR"] = _scratch()
        return cast(F, compile_(function))


@functools.cache
def _scratch() -> str:
    folder = tempfile.mkdtemp(prefix="taskorder-kernels-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
