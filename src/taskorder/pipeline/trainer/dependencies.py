"""All that a trainer's scores depend on: the files that are known to count, and those that are only watched."""

import functools
import os
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import stamp
from taskorder.core.fingerprint import digest, files_in, folder_stamp
from taskorder.core.names import few
from taskorder.pipeline.trainer import inputs
from taskorder.pipeline.trainer.mentions import watched_by
from taskorder.pipeline.trainer.revisions import Revision, Revisions
from taskorder.pipeline.trainer.round_file import Watch
from taskorder.pipeline.trainer.spec import SPLITS, Spec
from taskorder.pipeline.trainer.watched import Stamps, Watched, is_script_or_config

RETRAIN = "retrain"
REUSE = "reuse"


class Dependencies:
    """Those of one trainer. `ours` are paths that are not watched, such as the result folder.

    `changes` is the user's answer, in case a watched file has changed. Nothing is written here.
    """

    def __init__(self, spec: Spec, trainings: Path, ours: Iterable[Path], changes: str | None) -> None:
        self.spec = spec
        self.store = Revisions(trainings, spec.folder, spec.tasks)
        self.ours = [Path(os.path.normpath(path.absolute())) for path in ours]
        self.changes = changes
        self.run = os.urandom(4).hex()
        self.key_of_task = functools.cache(self._key_of_task)

    @functools.cached_property
    def known(self) -> set[Path]:
        """The files and folders that are known to count, and are there."""
        paths = inputs.listed(self.spec).union(*self._named.values())
        return set(filter(os.path.exists, paths))

    @functools.cached_property
    def revisions(self) -> dict[str, Revision]:
        """Each command's. Those of the others start anew with each revision of the train command."""
        spec = self.spec
        retrain = self.changes == RETRAIN
        train_hash = digest(spec.train, spec.start, inputs.key(self._named["train"], inputs.listed(spec)))
        train = self.store.current(train_hash, "", self._stamps["train"], retrain)
        revisions = {"train": train}
        for command, words in spec.commands.items():
            if command != "train":
                own_hash = digest(words, inputs.key(self._named[command]))
                revisions[command] = self.store.current(own_hash, train.name, self._stamps[command], retrain)
        return revisions

    @property
    def hashes(self) -> dict[str, str]:
        """The hash of each command with all that it depends on."""
        return {command: revision.name for command, revision in self.revisions.items()}

    def _key_of_task(self, task: str, split: str) -> str:
        """Return the hash of the files that a command names by a task, and of where its score is read."""
        key = inputs.key(inputs.named_by_task(self.spec, task, split))
        score_files = self.spec.score_files
        if split == "train" or not score_files:
            return key
        return digest(key, score_files.pattern, score_files.metric_of(task))

    def require_answered(self) -> None:
        """Stop if a watched file has changed, and the user has not said whether that matters."""
        files = sorted({file for revision in self.revisions.values() for file in revision.changed_files})
        if not files or self.changes:
            return
        raise TaskOrderError(
            f"Files that your commands may read have changed since the stored scores were made: {few(files)}. "
            f"If that can change a score, give --changes {RETRAIN}. If it cannot, give --changes {REUSE}. "
            "In the workflow's config, that is the key 'changes'."
        )

    @property
    def notes(self) -> list[str]:
        """Name the files that are taken for the commands' outputs, since a user's own could be among them."""
        watched = {self.store.name_of(file) for stamps in self._stamps.values() for file in stamps}
        outputs = sorted(watched & self.store.writes.outputs.keys() - self.store.writes.logs)
        if not outputs:
            return []
        return [
            f"These files were written while jobs ran, and are assumed to be your commands' output: {few(outputs)}. "
            "If you added one yourself, the jobs saw different data, so list it under 'inputs' and run again."
        ]

    @property
    def is_saved(self) -> bool:
        return all(revision.is_saved for revision in self.revisions.values())

    def for_jobs(self, tasks: Sequence[str]) -> Watch:
        """Return what a job needs to see an edit during the run, and to note which files its commands write."""
        named = {}
        for command in self.spec.commands:
            paths = self._named[command] | self._named_by_task(command, tasks)
            named[command] = {str(path): stamp(path) for path in paths}
        patterns = {pattern for watched in self._watched.values() for pattern in watched.patterns}
        return Watch(
            run=self.run,
            named=named,
            inputs={str(path): folder_stamp(path) for path in inputs.listed(self.spec)},
            watched=Watched(sorted(patterns), list(map(str, self.ours))),
            scripts_and_configs=self._scripts_and_configs(),
            marks_of_use={command: str(revision.mark_of_use) for command, revision in self.revisions.items()},
        )

    def _scripts_and_configs(self) -> Stamps:
        """Return the watched files of which an edit stops the run early. Others are looked at when it ends."""
        if self.changes == REUSE:
            return {}
        written = self.store.writes.all_by_commands
        return {
            file: each
            for stamps in self._stamps.values()
            for file, each in stamps.items()
            if is_script_or_config(Path(file)) and self.store.name_of(file) not in written
        }

    @functools.cached_property
    def _named(self) -> dict[str, set[Path]]:
        return {command: inputs.named(self.spec, command) for command in self.spec.commands}

    def _named_by_task(self, command: str, tasks: Sequence[str]) -> set[Path]:
        splits = {"train": SPLITS[:1], "score": SPLITS[1:]}.get(command, ())
        return {path for task, split in product(tasks, splits) for path in inputs.named_by_task(self.spec, task, split)}

    @functools.cached_property
    def _hashed(self) -> dict[str, set[Path]]:
        """The files that each command names, whether outright or by a task."""
        return {
            command: self._named[command] | self._named_by_task(command, self.spec.tasks)
            for command in self.spec.commands
        }

    @functools.cached_property
    def _watched(self) -> dict[str, Watched]:
        return {
            command: watched_by(self.spec, command, self._hashed[command], self.ours) for command in self.spec.commands
        }

    @functools.cached_property
    def _stamps(self) -> dict[str, Stamps]:
        """Of each command's watched files, less those whose contents are hashed into its results' names."""
        listed = {file for path in inputs.listed(self.spec) if path in self.known for file in files_in(path)}
        stamps = {}
        for command, watched in self._watched.items():
            hashed = {os.path.normpath(path) for path in self._hashed[command] | listed}
            stamps[command] = {file: each for file, each in watched.stamps().items() if file not in hashed}
        return stamps
