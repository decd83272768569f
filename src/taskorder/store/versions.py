"""The software that a result was made with."""

import platform
from importlib.metadata import PackageNotFoundError, version

import taskorder

_PACKAGES = ("numpy", "scipy", "numba", "pyarrow", "pandas", "scikit-learn", "snakemake")


def versions() -> dict[str, str]:
    found = {"taskorder": taskorder.__version__, "python": platform.python_version()}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:  # a job's conda environment has no Snakemake
            continue
    return found
