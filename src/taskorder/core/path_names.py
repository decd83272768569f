"""Short names for several files or folders of the user's."""

import os
from collections.abc import Sequence
from pathlib import Path

from taskorder.core.errors import TaskOrderError


def distinct_names(paths: Sequence[Path], noun: str) -> list[str]:
    """Return each path's shortest ending that no other has. A path that is given twice is refused.

    >>> distinct_names([Path("/a/lora/t.yaml"), Path("/a/mine/t.yaml"), Path("/a/full.yaml")], "trainer")
    ['lora/t.yaml', 'mine/t.yaml', 'full.yaml']
    """
    whole = [Path(os.path.normpath(path.absolute())).parts for path in paths]
    names = []
    for path, parts in zip(paths, whole, strict=True):
        if whole.count(parts) > 1:
            raise TaskOrderError(f"The {noun} {path} is given {whole.count(parts)} times. Give it once.")
        length = 1
        while sum(other[-length:] == parts[-length:] for other in whole) > 1:
            length += 1
        names.append(Path(*parts[-length:]).as_posix())
    return names
