"""Whether stored scores still hold, now that a file has changed which a command may or may not read.

A revision is one state of a command's watched files, and its name is part of the name of all that was trained or
scored under it. If the files match no revision, the user says whether to start a new one or to go on with the last.
"""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from taskorder.core.files import sha256, stamp, write_text
from taskorder.core.fingerprint import digest
from taskorder.pipeline.trainer.checkpoints import Written
from taskorder.pipeline.trainer.watched import Stamps

HASHED_BYTES = 10**9
"""So much of the smallest files is hashed, so that a `touch` or a copy is no change. Others go by size and time."""

Files = dict[str, Written]


@dataclass(frozen=True)
class Revision:
    """The revision that a run goes on with. `history` has each one's files by its name, and ends with this one."""

    name: str
    path: Path
    history: dict[str, Files]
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
        if not self.is_saved:
            write_text(self.path, json.dumps(self.history) + "\n")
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
        written = self.written_by_commands()
        now = {name: each for file, each in stamps.items() if (name := self.name_of(file)) not in written}
        saved = _read_history(path)
        history = {name: files for name, files in saved.items() if _mark_of_use(path, name).exists()}
        history = history or self._before_records(first_name, now)
        name = first_name
        changed_files: list[str] = []
        if history:
            differences = {each: self._differences(files, now, written) for each, files in reversed(history.items())}
            name = min(differences, key=lambda each: bool(differences[each]))  # the latest that matches, or the latest
            changed_files = differences[name]
        if changed_files and retrain:
            name = digest(first_name, len(history))
        used = list(history)
        earlier = history.pop(name, saved.get(name, {}))
        unwatched = {file: each for file, each in earlier.items() if file not in now and file not in written}
        history[name] = self._described(now, earlier)
        history[name] |= {file: each for file, each in unwatched.items() if each.matches(self.base / file)}
        is_saved = list(history.items()) == list(saved.items())
        return Revision(name, path, history, used, is_saved, changed_files)

    def record_writes(self, run: str, before: Stamps, after: Stamps) -> None:
        """Note which watched files appeared or changed while a job trained, or while it scored."""
        created = [self.name_of(file) for file in after if file not in before]
        changed = {self.name_of(file): after[file] for file in after if before.get(file, after[file]) != after[file]}
        if created or changed:
            self._note({"run": run, "created": created, "changed": changed, "edited": []})

    def record_edits(self, run: str, files: Collection[str]) -> None:
        """Note that it was not the commands that changed these files during this run."""
        self._note({"run": run, "created": [], "changed": {}, "edited": list(map(self.name_of, files))})

    def _note(self, note: dict[str, object]) -> None:
        write_text(self.root / "writes" / f"{os.urandom(8).hex()}.json", json.dumps(note) + "\n")

    def written_by_commands(self) -> set[str]:
        """Return the files that appeared during a job, or that changed during two commands of one run.

        A file that changed only once may have been edited by the user.
        """
        created = set()
        edited = set()
        versions = defaultdict(set)
        for path in self.root.glob("writes/[!.]*.json"):
            note = json.loads(path.read_bytes())
            created.update(note["created"])
            edited.update([(note["run"], name) for name in note["edited"]])
            for name, version in note["changed"].items():
                versions[note["run"], name].add(tuple(version))
        rewritten = {name for (run, name), seen in versions.items() if len(seen) > 1 and (run, name) not in edited}
        return created | rewritten

    def name_of(self, file: str) -> str:
        return os.path.relpath(file, self.base) if file.startswith(f"{self.base.parent}{os.sep}") else file

    def _before_records(self, first_name: str, now: Stamps) -> dict[str, Files]:
        """Return the history of a folder from release 0.3.0: it knew the files that are older than its last score."""
        times = [stamp(path)[1] for path in self.trainings.glob("scores/*.json")] if not self.root.exists() else []
        if not times:
            return {}
        last_score = max(times)
        return {first_name: {name: Written(each, "") for name, each in now.items() if each[1] <= last_score}}

    def _differences(self, files: Files, now: Stamps, written: Collection[str]) -> list[str]:
        """Return the files that were edited, removed or added.

        A new file does not count if it is in a folder of outputs, or is named for a task that had no files so far.
        """
        known = {name: each for name, each in files.items() if name not in written}
        edited = [
            name for name, each in known.items() if now.get(name) != each.stamp and not each.matches(self.base / name)
        ]
        added = [name for name in now if name not in known]
        if added:
            outputs = _folders_of(written) - _folders_of(known)
            new_tasks = set(self.tasks) - {stem for name in known for stem in _stems(name)}
            added = [name for name in added if outputs.isdisjoint(_folders_of([name]))]
            added = [name for name in added if new_tasks.isdisjoint(_stems(name))]
        return [*edited, *added]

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


def _read_history(path: Path) -> dict[str, Files]:
    history = json.loads(path.read_bytes()) if path.exists() else {}
    return {name: {file: Written(*entry) for file, entry in files.items()} for name, files in history.items()}
