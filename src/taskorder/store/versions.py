"""The software that a result was made with."""

import platform
import sys
from collections.abc import Iterable, Mapping
from importlib.metadata import PackageNotFoundError, version

import taskorder

_PACKAGES = ("numpy", "scipy", "numba", "pyarrow", "pandas", "scikit-learn", "snakemake")
_BEHIND_NUMBERS = ("numpy", "scipy", "numba", "scikit-learn", "torch")


def versions() -> dict[str, str]:
    found = {"taskorder": taskorder.__version__, "python": platform.python_version()}
    for package in (*_PACKAGES, *["torch"] * ("torch" in sys.modules)):
        try:
            found[package] = version(package)
        except PackageNotFoundError:  # a job's conda environment has no Snakemake
            continue
    return found


def mixed(each: Iterable[Mapping[str, str]]) -> list[str]:
    """The libraries that numbers depend on, where they differ.

    >>> mixed([{"numpy": "2.3", "pandas": "3.0"}, {"numpy": "2.4", "pandas": "3.1", "torch": "2.6"}])
    ['numpy 2.3 and 2.4']
    """
    every = list(each)
    found = {name: sorted({own[name] for own in every if name in own}) for name in _BEHIND_NUMBERS}
    return [f"{name} {' and '.join(own)}" for name, own in found.items() if own[1:]]
