"""Which changes to watched files were made by the user's commands. Jobs note what changed while those ran."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from taskorder.core.files import write_text
from taskorder.pipeline.trainer.checkpoints import Written


@dataclass(frozen=True)
class Writes:
    """What the notes of all runs show. Files go by their names in `Revisions`."""

    logs: set[str]
    """The files that changed during most trainings of a run, or most scorings. No change to these counts."""
    outputs: dict[str, list[Written]]
    """The versions in which the commands left the files that they created, or changed more than once in a run.

    A file that was there before and changed only once may have been edited by the user.
    """

    @property
    def all_by_commands(self) -> set[str]:
        return self.logs | self.outputs.keys()

    @classmethod
    def read(cls, folder: Path) -> "Writes":
        notes = [json.loads(path.read_bytes()) for path in folder.glob("[!.]*.json")]
        edited = {(note["run"], name) for note in notes for name in note["edited"]}
        calls = Counter((note["run"], note["command"]) for note in notes)
        created = {name for note in notes for name in note["created"]}
        versions = defaultdict(list)
        changes = Counter[tuple[str, str, str]]()
        for note in notes:
            for name, version in note["versions"].items():
                versions[note["run"], name].append(Written(*version))
                changes[note["run"], note["command"], name] += 1
        rewritten = {key for key, seen in versions.items() if len({tuple(each.stamp) for each in seen}) > 1} - edited
        logs = {
            name
            for (run, command, name), count in changes.items()
            if (run, name) in rewritten and 2 * count > calls[run, command]
        }
        outputs = defaultdict[str, list[Written]](list)
        for (run, name), seen in versions.items():
            if name in created or (run, name) in rewritten:
                outputs[name] += seen
        return cls(logs, dict(outputs))


def note_writes(folder: Path, run: str, command: str, versions: Mapping[str, Written], created: list[str]) -> None:
    """Note the files that changed while one job ran the command. Those that were not there before are `created`."""
    _save(folder, {"run": run, "command": command, "versions": versions, "created": created, "edited": []})


def note_edits(folder: Path, run: str, names: Collection[str]) -> None:
    """Note that it was not the commands that changed these files during this run."""
    _save(folder, {"run": run, "command": "", "versions": {}, "created": [], "edited": list(names)})


def _save(folder: Path, note: dict[str, object]) -> None:
    write_text(folder / f"{os.urandom(8).hex()}.json", json.dumps(note) + "\n")
