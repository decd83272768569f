"""The files that a user's learner or orderer reads, so that an edit to one runs its jobs again.

A job notes each such file with its hash, the first time that it is read. Whatever differs from those notes
goes into the hash of the series. So a first run's shards keep their names, and undoing an edit finds them again.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from taskorder.errors import TaskOrderError
from taskorder.files import write_text
from taskorder.fingerprint import digest
from taskorder.pipeline.watcher import Watcher, state_of
from taskorder.plugins import Plugin


class Reads:
    """The notes of one learner with one orderer. With no folder there are none."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def noted(self) -> dict[str, str]:
        notes = Path(self.folder).glob("[!.]*.json") if self.folder else []
        return dict(json.loads(note.read_bytes()) for note in notes)

    def changes(self) -> str:
        """A hash of those files that are no longer as noted. Empty if there are none."""
        changed = {path: now for path, then in self.noted().items() if (now := state_of(Path(path))) != then}
        return digest(changed) if changed else ""

    @contextmanager
    def watching(self, plugins: Iterable[Plugin]) -> Iterator[None]:
        watcher = Watcher({file for plugin in plugins for file in plugin.files})
        sys.addaudithook(watcher.hear)
        try:
            yield
        finally:
            watcher.listening = False
        for path in watcher.written:  # another job may have taken it for an input
            self._note(path).unlink(missing_ok=True)
        for path, state in watcher.found().items():
            if state_of(path) != state:
                raise TaskOrderError(f"{path} changed while a job read it. Run the workflow again.")
            if not (note := self._note(path)).exists():
                write_text(note, json.dumps([_portable(path), state]))

    def _note(self, path: Path) -> Path:
        return Path(self.folder, f"{digest(_portable(path))}.json")


def _portable(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
