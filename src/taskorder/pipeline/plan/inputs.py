"""The files that a user's learner or orderer reads, or that a table names, so that an edit runs their jobs again.

A job notes each such file with its hash, the first time that it is read. Whatever differs from those notes
goes into the hash of the run group. So a first run's shards keep their names, and undoing an edit finds them again.
Each pair of a learner and an orderer has a folder of notes. If both are built in, its name is empty.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from taskorder.core.files import sha256, write_text
from taskorder.core.fingerprint import digest, syntax_hash


def noted(folder: str) -> dict[str, str]:
    """A note lists a path and its state, and may go on with more."""
    notes = (json.loads(note.read_bytes()) for note in (Path(folder).glob("[!.]*.json") if folder else []))
    return {path: state for note in notes for path, state in zip(note[::2], note[1::2], strict=True)}


def note_all(folder: str, files: Iterable[Path]) -> None:
    """Those that are not yet noted."""
    known = noted(folder)
    if new := [text for file in map(str, files) if file not in known for text in (file, state_of(Path(file)))]:
        write_text(Path(folder, f"{digest(new)}.json"), json.dumps(new))


def changes(folder: str) -> str:
    """A hash of those files that are no longer as noted. Empty if there are none."""
    changed = {path: now for path, then in noted(folder).items() if (now := state_of(Path(path))) != then}
    return digest(changed) if changed else ""


def state_of(path: Path) -> str:
    """Of a folder, the names in it. Empty for what cannot be read."""
    with suppress(OSError):
        if path.is_dir():
            return digest(sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__"))
        if path.is_file():
            return syntax_hash(path) if path.suffix == ".py" else sha256(path)
    return ""
