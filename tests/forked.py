"""Snakemake in a new process that has its libraries loaded already, which saves two seconds each time.

This imports nothing of taskorder, so the workflow loads the copy of the package that a test has made.
"""

import atexit
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["snakemake.cli", "jsonschema", "numba", "pyarrow.parquet", __name__])


def snakemake(arguments, folder, env):
    """Its exit code, and all that it printed."""
    with tempfile.NamedTemporaryFile() as output:
        process = _CONTEXT.Process(target=_main, args=(arguments, folder, env, output.name))
        process.start()
        process.join(280)
        process.kill()
        return process.exitcode, Path(output.name).read_text()


def _main(arguments, folder, env, output):
    from snakemake.cli import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    for stream in (1, 2):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream)
    try:
        main(arguments)
    finally:
        atexit._run_exitfuncs()  # which a forked process would skip
