"""How kernels are compiled and cached.

numba's own cache misses an edit to a kernel that is called from another file. It also keeps an index apart
from the code and reuses file names, so after one failed write it can serve old code. Here each file is named
after all that its code depends on, and is used only if it is whole.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from taskorder.errors import TaskOrderError
from taskorder.files import whole
from taskorder.fingerprint import PACKAGE, code_hash, digest

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile on first use."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    compiled._cache = _Cache(function)
    return cast(F, compiled)


def part(function: F) -> F:
    """A part of kernels, which Python cannot call. It is cached with them."""
    return cast(F, numba.njit(**_OPTIONS, no_cpython_wrapper=True, _nrt=True)(function))


def inner(function: F) -> F:
    """A part that neither makes nor returns an array. It counts no references, which would slow a tight loop."""
    return cast(F, numba.njit(**_OPTIONS, no_cpython_wrapper=True, _nrt=False, forceinline=True)(function))


class _Cache(caching.NullCache):
    """A cache that cannot be read or written only costs time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name, self.source = function.__name__, code_hash(function.__module__.removeprefix("taskorder."))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # all that cached code needs of the slow `refresh`
        for path in self._paths(sig, target_context.codegen()):
            with suppress(OSError):
                content = path.read_bytes()
                if content[:32] == hashlib.sha256(content[32:]).digest():
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(content[32:]))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        content = serialize.dumps(cres._reduce())
        for path in self._paths(sig, cres.codegen):
            with suppress(TaskOrderError), whole(path) as temporary:
                temporary.write_bytes(hashlib.sha256(content).digest() + content)
            if os.access(path, os.R_OK):
                return

    def _paths(self, sig: Any, codegen: Any) -> Iterator[Path]:
        """In NUMBA_CACHE_DIR if that is set; else beside the source; else in the user's cache folder."""
        name = f"{self.name}-{digest(self.source, str(sig), codegen.magic_tuple(), numba.__version__, sys.version)}"
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - it never raises
        chosen = os.environ.get("NUMBA_CACHE_DIR")
        for folder in [Path(chosen)] if chosen else [PACKAGE / "__pycache__", Path(home)]:
            yield folder / "taskorder-kernels" / name
