"""One run at a time in a folder. The system frees a lock when its process ends, however that happens."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from taskorder.core.errors import PREFIX, TaskOrderError

OUTPUT_LOCK = ".results.lock"


@contextmanager
def locked(folder: Path, *, wait: bool, name: str = OUTPUT_LOCK) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(
        folder / name, thread_local=False, poll_interval=0.2, fallback_to_soft=False, preserve_lock_file=True
    )
    with ExitStack() as held:
        try:
            held.enter_context(lock.acquire(blocking=False))
        except Timeout:
            if not wait:
                raise TaskOrderError(
                    f"Another run is writing to {folder}. Wait until it ends, or give this one another output."
                ) from None
            print(f"{PREFIX}Waiting for another run that shares {folder}.", file=sys.stderr, flush=True)
            held.enter_context(lock)
        except PermissionError:
            raise
        except (OSError, NotImplementedError):
            print(f"{PREFIX}The file system of {folder} has no locks. Start no second run there.", file=sys.stderr)
        yield
