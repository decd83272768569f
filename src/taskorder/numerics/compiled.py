"""How kernels are compiled and cached.

numba's own cache misses an edit to a kernel that is called from another file. It also keeps an index apart
from the code and reuses file names, so after one failed write it can serve old code. Here each file is named
after all that its code depends on, and is used only if it is whole.
"""

import functools
import pickle
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime.nrt import rtsys

from taskorder.core.caches import read_cache, write_cache
from taskorder.core.fingerprint import code_hash, digest

F = TypeVar("F", bound=Callable[..., Any])
_COMPILE = functools.partial(cast(Any, numba.njit), error_model="numpy", fastmath={"contract"}, no_cfunc_wrapper=True)


def kernel(function: F) -> F:
    """Compile on first use."""
    compiled: Any = _COMPILE()(function)
    compiled._cache = _Cache(function)
    return cast(F, compiled)


def part(function: F) -> F:
    """A part of kernels, which Python cannot call. It is cached with them."""
    return cast(F, _COMPILE(no_cpython_wrapper=True, _nrt=True)(function))


def inner(function: F) -> F:
    """A part that neither makes nor returns an array. It counts no references, which would slow a tight loop."""
    return cast(F, _COMPILE(no_cpython_wrapper=True, _nrt=False, forceinline=True)(function))


class _Cache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name, self.source = function.__name__, code_hash(function.__module__.removeprefix("taskorder."))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (content := read_cache("kernels", self._file(sig, target_context.codegen()))) is None:
            return None
        rtsys.initialize(target_context)  # all that compiled code needs of the context's slow `refresh`
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(content))

    def save_overload(self, sig: Any, cres: Any) -> None:
        write_cache("kernels", self._file(sig, cres.codegen), serialize.dumps(cres._reduce()))

    def _file(self, sig: Any, codegen: Any) -> str:
        return f"{self.name}-{digest(self.source, str(sig), codegen.magic_tuple(), numba.__version__, sys.version)}"
