"""Files that only save time. Each is named after all that it depends on, and is used only if it is whole."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import atomic_write

EMBEDDINGS = "embeddings"
"""These are made from the user's data, and so are kept in the user's own cache folder alone."""


def read_cache(kind: str, name: str) -> bytes | None:
    for path in _paths(kind, name):
        with suppress(OSError):
            content = path.read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return content[32:]
    return None


def write_cache(kind: str, name: str, content: bytes) -> None:
    """If it can be written anywhere."""
    for path in _paths(kind, name):
        with suppress(TaskOrderError), atomic_write(path) as temporary:
            temporary.write_bytes(hashlib.sha256(content).digest() + content)
        if os.access(path, os.R_OK):
            return


def _paths(kind: str, name: str) -> Iterator[Path]:
    """In NUMBA_CACHE_DIR if that is set; else beside the source; else in the user's cache folder."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - it never raises
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    folders = [Path(chosen)] if chosen else [Path(__file__).parent.with_name("__pycache__"), Path(home)]
    for folder in [Path(home)] if kind == EMBEDDINGS else folders:
        yield folder / f"taskorder-{kind}" / name
