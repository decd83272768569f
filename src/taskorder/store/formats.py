"""The version of all that users store: prepared data, shards and result folders."""

from pathlib import Path
from typing import Any

from taskorder.core.errors import TaskOrderError

FORMAT = 3


def check_format(path: Path, metadata: dict[str, Any]) -> None:
    if metadata["format"] > FORMAT:
        raise TaskOrderError(f"{path} is in format {metadata['format']}, from a later release. Upgrade taskorder.")
