"""Whether stored scores still hold, now that a file has changed which a command may or may not read.

A revision is one state of a command's watched files, and its name is part of the name of all that was trained or
scored under it. If the files match no revision, the user says whether to start a new one or to go on with the last.
"""

import functools
import json
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from taskorder.core.files import sha256, stamp, write_text
from taskorder.core.fingerprint import digest
from taskorder.pipeline.trainer.checkpoints import Written
from taskorder.pipeline.trainer.watched import Stamps
from taskorder.pipeline.trainer.writes import Writes, note_edits, note_writes

HASHED_BYTES = 10**9
"""So much of the smallest files is hashed, so that a `touch` or a copy is no change. Others go by size and time."""

Files = dict[str, Written]


@dataclass(frozen=True)
class Revision:
    """The revision that a run goes on with. `history` has each one's files by its name, and ends with this one."""

    name: str
    path: Path
    history: dict[str, Files]
    tasks: list[str]
    """All that the trainer has had."""
    used: list[str]
    """The revisions under which something is stored."""
    is_saved: bool
    changed_files: list[str]
    """Those that differ from the last revision, unless the files match an earlier one."""

    @property
    def mark_of_use(self) -> Path:
        """A job makes this file once it has stored anything under the revision."""
        return _mark_of_use(self.path, self.name)

    def save(self) -> None:
        write_text(self.path, json.dumps({"revisions": self.history, "tasks": self.tasks}) + "\n")
        for name in self.used:
            _mark_of_use(self.path, name).touch()


@dataclass(frozen=True)
class Revisions:
    """Those in one `trainings` folder. Files near `base`, the trainer's folder, go by relative names."""

    trainings: Path
    base: Path
    tasks: Sequence[str] = ()

    @property
    def root(self) -> Path:
        return self.trainings / "watched"

    def current(self, first_name: str, scope: str, stamps: Stamps, retrain: bool) -> Revision:
        """Return the revision of the command whose known inputs have the hash `first_name`. Nothing is written.

        Each `scope` has a history of its own. If the files match no revision, `retrain` starts a new one.
        """
        path = self.root / f"{digest(first_name, scope)}.json"
        now = {name: each for file, each in stamps.items() if (name := self.name_of(file)) not in self.writes.logs}
        saved, saved_tasks = _read_history(path)
        history = {name: files for name, files in saved.items() if _mark_of_use(path, name).exists()}
        history = history or self._before_records(first_name, now)
        new_tasks = set(self.tasks) - set(saved_tasks or self.tasks)
        name = first_name
        changed_files: list[str] = []
        if history:
            differences = {each: self._differences(files, now, new_tasks) for each, files in reversed(history.items())}
            matching = [each for each, changed in differences.items() if not changed]  # the latest comes first
            name = matching[0] if matching else list(history)[-1]
            changed_files = differences[name]
        if changed_files and retrain:
            name = digest(first_name, len(history))
        used = list(history)
        earlier = history.pop(name, saved.get(name, {}))
        unwatched = {file: each for file, each in earlier.items() if file not in now and file not in self.writes.logs}
        history[name] = self._described(now, earlier)
        history[name] |= {file: each for file, each in unwatched.items() if each.matches(self.base / file)}
        is_saved = list(history.items()) == list(saved.items())
        tasks = sorted({*saved_tasks, *self.tasks})
        return Revision(name, path, history, tasks, used, is_saved, changed_files)

    @functools.cached_property
    def writes(self) -> Writes:
        return Writes.read(self.root / "writes")

    def record_writes(self, run: str, command: str, before: Stamps, after: Stamps) -> None:
        """Note which watched files appeared or changed while a job ran this command."""
        changed = {self.name_of(file): each for file, each in after.items() if before.get(file) != each}
        created = [self.name_of(file) for file in after if file not in before]
        note_writes(self.root / "writes", run, command, self._described(changed, {}), created)

    def record_edits(self, run: str, files: Collection[str]) -> None:
        note_edits(self.root / "writes", run, list(map(self.name_of, files)))

    def name_of(self, file: str) -> str:
        return os.path.relpath(file, self.base) if file.startswith(f"{self.base.parent}{os.sep}") else file

    def _before_records(self, first_name: str, now: Stamps) -> dict[str, Files]:
        """Return the history of a folder from release 0.3.0: it knew the files that are older than its last score."""
        times = [stamp(path)[1] for path in self.trainings.glob("scores/*.json")] if not self.root.exists() else []
        if not times:
            return {}
        last_score = max(times)
        return {first_name: {name: Written(each, "") for name, each in now.items() if each[1] <= last_score}}

    def _differences(self, files: Files, now: Stamps, new_tasks: set[str]) -> list[str]:
        """Return the files that were edited, removed or added, but not by the commands.

        A new file does not count if it is named for a new task, or is in a folder that held no input.
        """
        outputs = self.writes.outputs
        inputs = files.keys() - self.writes.all_by_commands
        input_folders = _folders_of(inputs)
        output_folders = _folders_of(self.writes.all_by_commands) - input_folders

        def has_changed(name: str) -> bool:
            versions = [files[name]] if name in files else []
            versions.extend(outputs.get(name, ()))
            if versions:
                return not any(each.stamp == now.get(name) or each.matches(self.base / name) for each in versions)
            folders = _folders_of([name])
            is_among_inputs = not folders or (folders & input_folders and not folders & output_folders)
            return bool(is_among_inputs) and new_tasks.isdisjoint(_stems(name))

        return sorted(filter(has_changed, inputs | now.keys()))

    def _described(self, now: Stamps, earlier: Files) -> Files:
        files = {}
        size = 0
        for name in sorted(now, key=now.__getitem__):
            size += now[name][0]
            if name in earlier and earlier[name].sha256 and earlier[name].stamp == now[name]:
                files[name] = earlier[name]
            else:
                files[name] = Written(now[name], _hash_of(self.base / name) if size <= HASHED_BYTES else "")
        return files


def _hash_of(file: Path) -> str:
    """Return an empty hash for a file that may not be read, which then goes by its size and time."""
    return sha256(file) if os.access(file, os.R_OK) else ""


def _stems(name: str) -> set[str]:
    return {stem for part in Path(name).parts for stem in (part, part.partition(".")[0])}


def _folders_of(names: Collection[str]) -> set[str]:
    """Return the folders that hold these files, but for the trainer's own and those above it."""
    nearest = {name.rpartition(os.sep)[0] for name in names}
    folders = {folder for each in nearest for folder in (Path(each), *Path(each).parents)}
    return {str(folder) for folder in folders if folder.name not in ("", "..")}


def _mark_of_use(history: Path, name: str) -> Path:
    return history.with_suffix(f".{name}.used")


def _read_history(path: Path) -> tuple[dict[str, Files], list[str]]:
    """Return each revision's files, and the tasks."""
    saved = json.loads(path.read_bytes()) if path.exists() else {"revisions": {}, "tasks": []}
    revisions = saved["revisions"].items()
    history = {name: {file: Written(*entry) for file, entry in files.items()} for name, files in revisions}
    return history, saved["tasks"]
