"""What the machine gives a user's commands: threads, GPUs and a port. A job imports this, so it stays light."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from taskorder.pipeline.runtime.launch import ALLOCATOR

GPUS = "CUDA_VISIBLE_DEVICES"
_OPENMP = "OMP_NUM_THREADS"
_THREADS = (
    _OPENMP,
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_PORT_NAMES = ("MASTER_PORT", "PET_MASTER_PORT")
"""torch.distributed reads the first, and torchrun the second."""
_PORTS = range(29_501, 32_768)
"""From above PyTorch's default, up to where Linux hands ports out by itself."""
SECONDS_BETWEEN_TRIES = 0.1


def visible_gpus() -> list[str]:
    """Return the names of the GPUs that this process may use."""
    if GPUS in os.environ:
        names = map(str.strip, os.environ[GPUS].split(","))
        return list(takewhile(lambda name: name and not name.startswith("-"), names))  # as CUDA reads the list
    try:
        return subprocess.check_output(["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"], text=True).split()
    except (OSError, subprocess.CalledProcessError):
        return []


def gpu_slots(gpus: Sequence[str], per_job: int) -> list[str]:
    """Return the GPUs of each job that can run at once. If there are too few for one job, it gets all of them.

    >>> gpu_slots(["4", "5", "6", "7", "8"], per_job=2)
    ['4,5', '6,7']
    """
    size = min(per_job, len(gpus))
    if not size:
        return []
    return [",".join(gpus[start : start + size]) for start in range(0, len(gpus) - size + 1, size)]


def users_variables(threads: int) -> dict[str, str | None]:
    """Return the variables that a job overwrites, as the user's commands are to see them. None means unset.

    It is called in Snakemake's own process, which still has the user's. The libraries all fall back on OpenMP's.
    """
    default = None if _OPENMP in os.environ else str(threads)
    variables = {name: os.environ.get(name, default) for name in _THREADS}
    return variables | {name: os.environ.get(name) for name in ALLOCATOR}


@contextmanager
def job_environment(variables: Mapping[str, str | None], slots: Sequence[str], locks: Path) -> Iterator[dict[str, str]]:
    """Yield the environment of a job's commands. Meanwhile no other job gets its port, or its one of the `slots`."""
    environment = {name: value for name, value in {**os.environ, **variables}.items() if value is not None}
    environment["PYTHONUNBUFFERED"] = "1"
    with ExitStack() as held:
        port = _claim_port(held)
        if port:
            environment |= dict.fromkeys(_PORT_NAMES, str(port))
        if slots:
            environment[GPUS] = slots[_claim_slot(held, len(slots), locks)]
        yield environment


def _claim_port(held: ExitStack) -> int | None:
    """Return a free TCP port.

    The command must be able to bind it, so the job holds the UDP port of that number instead. That keeps off the jobs
    of any run on this machine, and the system frees it however the job ends.
    """
    for port in _PORTS:
        with suppress(OSError), ExitStack() as claim:
            claim.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
            with socket.socket() as trial:
                trial.bind(("127.0.0.1", port))
            held.push(claim.pop_all())
            return port
    return None


def _claim_slot(held: ExitStack, count: int, locks: Path) -> int:
    """Return the number of a free slot. Snakemake starts no more jobs than there are slots, so one soon is."""
    while True:
        for number in range(count):
            with suppress(Timeout):
                held.enter_context(FileLock(locks / f"gpus{number}.lock", blocking=False))
                return number
        time.sleep(SECONDS_BETWEEN_TRIES)
