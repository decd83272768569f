"""One run at a time in a folder. The system frees a lock when its process ends, however that happens."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taskorder.core.errors import PREFIX, TaskOrderError

OUTPUT_LOCK = ".results.lock"


@contextmanager
def locked(folder: Path, *, wait: bool, name: str = OUTPUT_LOCK) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                raise TaskOrderError(
                    f"Another run is writing to {folder}. Wait until it ends, or give this one another output."
                ) from None
            print(f"{PREFIX}Waiting for another run that shares {folder}.", file=sys.stderr, flush=True)
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError:
            print(f"{PREFIX}The file system of {folder} has no locks. Start no second run there.", file=sys.stderr)
        yield
