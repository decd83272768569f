"""What trainings leave in a result folder: scores and logs for good, and checkpoints while they are needed."""

import json
import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG

from taskorder.core.files import write_text
from taskorder.core.fingerprint import digest, files_in


@dataclass(frozen=True)
class Trainings:
    """A state is named by a hash of the trainer, the seed and the tasks learned, so no task's name is in a path."""

    root: Path

    def checkpoint(self, state: str) -> Path:
        """It is there only if it is whole."""
        return self.root / "checkpoints" / state

    def checkpoints(self) -> set[str]:
        return {path.name for path in self.root.glob("checkpoints/*") if re.fullmatch(r"[0-9a-f]{16}", path.name)}

    def log(self, state: str, command: str) -> Path:
        return self.root / "logs" / f"{state}.{command}.log"

    def rows(self, key: str) -> Path:
        return self.root / "rows" / f"{key}.parquet"

    def scores(self, key: str) -> list[float] | None:
        """As the command printed them, for the tasks in the order learned."""
        with suppress(FileNotFoundError, ValueError):
            return json.loads((self.root / f"scores/{key}.json").read_bytes())["scores"]
        return None

    def save_scores(self, key: str, scores: list[float], **about: object) -> None:
        write_text(self.root / f"scores/{key}.json", json.dumps(about | {"scores": scores}) + "\n")

    @property
    def winners(self) -> dict[str, str]:
        """The latest of each orderer. Their checkpoints stay."""
        path = self.root / "winners.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def set_winner(self, orderer: str, state: str) -> None:
        write_text(self.root / "winners.json", json.dumps(self.winners | {orderer: state}, indent=1) + "\n")

    def delete(self, states: Collection[str]) -> None:
        """Each is moved away first, so that half of one never stands under its name. Jobs may do this side by side."""
        for path in map(self.checkpoint, states):
            with suppress(FileNotFoundError):
                shutil.rmtree(path.rename(path.with_name(f".{os.urandom(8).hex()}.deleted")), ignore_errors=True)

    def delete_all_but(self, states: Collection[str]) -> None:
        """While no job runs."""
        self.delete(self.checkpoints() - {*states, *self.winners.values()})
        for path in self.root.glob("checkpoints/.*.deleted"):
            shutil.rmtree(path, ignore_errors=True)


def stamp(path: Path | str) -> list[int]:
    """A file's size and time. Empty if there is no such file."""
    with suppress(OSError, ValueError):
        if S_ISREG((found := Path(path).stat()).st_mode):
            return [found.st_size, found.st_mtime_ns]
    return []


def folder_stamp(path: Path) -> str:
    """The same for all of a folder's files."""
    return digest([(file.name, stamp(file)) for file in files_in(path)] if os.path.exists(path) else [])  # noqa: PTH110
