"""One job: make a checkpoint with the user's command, and score it."""

import math
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import stamp
from taskorder.core.fingerprint import files_in, folder_stamp
from taskorder.core.strategies import ORDERED
from taskorder.pipeline.runtime.waiting import wait_until
from taskorder.pipeline.trainer import command
from taskorder.pipeline.trainer.acceptance import STAND_ALONE, accept
from taskorder.pipeline.trainer.checkpoints import LENT, Checkpoint
from taskorder.pipeline.trainer.command import Failed, Unusable
from taskorder.pipeline.trainer.folder import Scoring, Trainings, require_one_scale
from taskorder.pipeline.trainer.printed_scores import last_number, numbers_by_task
from taskorder.pipeline.trainer.pruning import delete_unneeded
from taskorder.pipeline.trainer.revisions import Revisions
from taskorder.pipeline.trainer.round_file import ROUND_FILE, RoundFile, ToScore
from taskorder.pipeline.trainer.score_calls import ScoreCall, score_calls
from taskorder.pipeline.trainer.watched import Stamps

Scores = dict[tuple[str, str], float]
"""By split and task."""
SCORES = ".scores"
"""It starts the name of the score command's {out}."""


class Job:
    """The job whose output is named after the state that it trains. Its round's file lies beside that output.

    Its commands get this `environment`. It waits up to `latency` seconds for files that another node has written.
    """

    def __init__(self, output: Path, environment: Mapping[str, str], latency: float) -> None:
        self.output = output
        self.environment = environment
        self.latency = latency
        self.state = output.name
        self.round = RoundFile.read(output.parent)
        self.step = self.round.steps[self.state]
        self.watch = self.round.watch
        self.halt_file = output.with_name("round.halt")
        """It is there once a job has met a fault that all others would meet too."""
        self.trainings = Trainings(Path(self.round.trainings))
        self.checkpoints = self.trainings.checkpoints
        self.revisions = Revisions(self.trainings.root, Path(self.round.folder))
        self.score_takes = command.placeholders(self.round.commands["score"])
        self.seconds = defaultdict[str, float](float)
        """By command."""
        self.stamps: Stamps = {}
        """Those of the watched files, as last seen."""

    def run(self) -> None:
        if self.halt_file.exists():
            sys.exit(1)
        self.output.with_suffix(".started").touch()
        wait_until(self._sees_its_inputs, self.latency)
        if not self.step.order:
            self._score_start()
            self.output.touch()
            return
        if any(map(self.trainings.has_diverged, self.step.history)):  # it has lost, so no training is spent
            self._save_scores(self.step.to_score, {}, equals_init=False)
        else:
            self._train_and_score()
            self._require_one_scale()
        self.output.touch()
        delete_unneeded(self.round, self.output.parent)

    def _sees_its_inputs(self) -> bool:
        """Return whether the scores of the earlier steps are there, and then the checkpoints and rows that it reads."""
        step = self.step
        if step.trains and not all(map(self.trainings.scoring, step.history)):
            return False
        if any(map(self.trainings.has_diverged, step.history)):
            return True
        rows = [file for part in step.to_score for file in part.rows] if "rows" in self.score_takes else []
        if step.trains and "rows" in command.placeholders(self.round.commands[step.command]):
            rows.append(step.rows)
        return all(map(self.checkpoints.find, step.sources)) and all(Path(file).exists() for file in rows)

    def _train_and_score(self) -> None:
        at_start = self.watch.watched.stamps()
        self.stamps = at_start
        with self._noting_writes(self.step.command):
            checkpoint = self.checkpoints.find(self.state) or self._make_checkpoint()
        lacking = [part for part in self.step.to_score if self.trainings.scoring(part.key) is None]
        with self._noting_writes("score"):
            scores: Scores = {}
            for call in score_calls(lacking, self.score_takes):
                with self._explaining("score", f"{self.step.title} ({' and '.join(call.splits)})"):
                    scores |= self._score(checkpoint, call)
                done = [part for part in lacking if all((part.split, task) in scores for task in part.tasks)]
                self._save_scores(done, scores, checkpoint.equals_init)
                lacking = [part for part in lacking if part not in done]
        self._require_no_edits(at_start)

    def _score_start(self) -> None:
        """Score the trainer's `start`. A command that takes only its own checkpoints may fail, which stops nothing."""
        self.stamps = self.watch.watched.stamps()
        scores: Scores = {}
        with self._noting_writes("score"), suppress(Failed):
            for call in score_calls(self.step.to_score, self.score_takes):
                scores |= self._score(None, call)
        self._save_scores(self.step.to_score, scores, equals_init=False)

    def _save_scores(self, parts: Sequence[ToScore], scores: Scores, equals_init: bool) -> None:
        """Store the scores in their parts. A task that has none gets NaN."""
        step = self.step
        for part in parts:
            scoring = Scoring(
                split=part.split,
                order=step.order,
                seed=step.seed,
                equals_init=equals_init,
                scores=[scores.get((part.split, task), math.nan) for task in part.tasks],
                tasks=None if part.tasks == step.order else part.tasks,
            )
            Path(self.watch.marks_of_use["score"]).touch()
            self.trainings.save(part.key, scoring)

    def _require_one_scale(self) -> None:
        """Stop before any checkpoint is deleted by a mean of scores that should not be averaged."""
        own_keys = self.step.own_keys if self.step.strategy in ORDERED else []
        scorings = map(self.trainings.scoring, self.step.history + own_keys)
        try:
            require_one_scale(scorings, self.round.objective, self.round.metric)
        except TaskOrderError:
            self.halt_file.touch()
            raise

    @contextmanager
    def _noting_writes(self, name: str) -> Iterator[None]:
        """Note which files a command writes, so that a later run does not take those for the user's edits."""
        before = self.stamps
        try:
            yield
        finally:
            self.stamps = self.watch.watched.stamps()
            self.revisions.record_writes(self.watch.run, name, before, self.stamps)

    def _require_no_edits(self, at_start: Stamps) -> None:
        """Stop the run if a script or config changed earlier in it, but not during this job, so not by a command."""
        edited = []
        for file, planned in self.watch.scripts_and_configs.items():
            changed_before = at_start.get(file) != planned
            changed_meanwhile = self.stamps.get(file) != at_start.get(file)
            if changed_before and not changed_meanwhile:
                edited.append(file)
        if edited:
            self.revisions.record_edits(self.watch.run, edited)
            self.halt_file.touch()
            raise TaskOrderError(
                f"{edited[0]} changed while the workflow ran. "
                "Run the same command again, which asks whether to retrain."
            )

    def _make_checkpoint(self) -> Checkpoint:
        """Run the train or the merge command, on private copies of the checkpoints that it reads."""
        name = self.step.command
        sources = list(map(self._source, self.step.sources))
        with self._explaining(name, self.step.title), self.checkpoints.scratch(self.state) as out:
            with ExitStack() as lending:
                lent = {lending.enter_context(self._lent(source, name)): source for source in sources}
                self._call(name, self.step.values(self.round.start, list(map(str, lent)), str(out)))
                checkpoint = accept(out, lent)
            if not self.output.with_name(ROUND_FILE).exists():
                sys.exit(1)  # this job's run was killed, and a later one has taken the folder over
            Path(self.watch.marks_of_use[name]).touch()
            self.checkpoints.save(checkpoint)
        return checkpoint

    def _source(self, state: str) -> Checkpoint:
        checkpoint = self.checkpoints.find(state)
        if checkpoint is None:
            raise TaskOrderError(
                f"A checkpoint that {self.step.title} needs has gone or has changed. "
                "Run the same command again to remake it."
            )
        return checkpoint

    def _score(self, checkpoint: Checkpoint | None, call: ScoreCall) -> Scores:
        """Run the score command once. None stands for `start`."""
        score_files = self.round.score_files
        lending = self._lent(checkpoint, "score") if checkpoint else self._lent_start()
        try:
            with self.checkpoints.scratch(SCORES) as out:
                with lending as model:
                    printed = self._call(
                        "score", {**call.values(self.score_takes), "model": str(model), "out": str(out)}
                    )
                if score_files:
                    scores = [score_files.read(out, task, split) for split, task in call.pairs]
                elif "tasks" in self.score_takes:
                    scores = numbers_by_task(printed, call.tasks)
                else:
                    scores = [last_number(printed)]
        except Failed as failure:
            if "tasks" not in self.score_takes:
                failure.args = (f"{failure} for task '{call.tasks[0]}'",)
            raise
        return dict(zip(call.pairs, scores, strict=True))

    @contextmanager
    def _lent_start(self) -> Iterator[Path | str]:
        """Yield `start` as a {model}. As with any other, what the command writes there is thrown away."""
        start = Path(self.round.folder, self.round.start)
        if start.is_dir():
            with self.checkpoints.scratch(LENT) as copy:
                shutil.copytree(start, copy, dirs_exist_ok=True, ignore_dangling_symlinks=True)
                yield copy
            return
        try:
            yield self.round.start
        finally:
            if start.resolve().is_relative_to(Path(self.round.folder).resolve()):
                shutil.rmtree(start, ignore_errors=True)  # a new folder of a model's name would hide that model

    @contextmanager
    def _lent(self, checkpoint: Checkpoint, name: str) -> Iterator[Path]:
        """Yield a command's copy of a checkpoint. An edit within a large file goes through to the original."""
        try:
            with self.checkpoints.lent(checkpoint) as copy:
                yield copy
        except Failed as failure:
            log_end = command.last_lines(self.trainings.log(self.state, name), count=50, width=None)
            if checkpoint.naming_init and any(checkpoint.init_name in line for line in log_end):
                cause = f"It looked for the {{init}} that the checkpoint's {checkpoint.naming_init[0]} names."
                raise Unusable(str(failure), f"{cause} {STAND_ALONE}") from None
            raise
        finally:
            if not checkpoint.is_users and not checkpoint.is_intact:
                self.checkpoints.discard(checkpoint)
                raise Unusable(
                    "changed a large file of its checkpoint in place, and other orders start from that too",
                    "Have it write to a new file.",
                )

    def _call(self, name: str, values: command.Values) -> str:
        self._require_unchanged(name)
        arguments = command.filled(self.round.commands[name], {**values, "seed": str(self.step.seed)})
        log = self.trainings.log(self.state, name)
        started = time.monotonic()
        printed = command.run(
            arguments, self.round.folder, self.environment, log, self.round.timeout, keep_output=name == "score"
        )
        self.seconds[name] += time.monotonic() - started
        self.trainings.save_seconds(self.state, self.seconds)
        return printed

    def _require_unchanged(self, name: str) -> None:
        """Stop if a file has changed since it was hashed, or the result would be kept under the old file's name."""
        changed = [Path(file) for file, planned in self.watch.named[name].items() if stamp(file) != planned]
        if name == "train":
            folders = [Path(path) for path, planned in self.watch.inputs.items() if folder_stamp(Path(path)) != planned]
            changed += map(_newest_file, folders)
        if changed:
            self.halt_file.touch()
            raise TaskOrderError(
                f"{changed[0]} changed while the workflow ran. If you edited it, run again. If a command writes it, "
                "let it write to {out}, or to a folder named logs or cache that is not in 'inputs'."
            )

    @contextmanager
    def _explaining(self, name: str, what: str) -> Iterator[None]:
        """Turn the failure of a command into a message with its task, its order and the end of its log."""
        try:
            yield
        except Failed as failure:
            lines = [f"The {name} command {failure}, on {what}, with seed {self.step.seed}."]
            if isinstance(failure, Unusable):
                self.halt_file.touch()
                lines.append(failure.fix)
            log = self.trainings.log(self.state, name)
            lines.append(f"Its log, {log}, ends:")
            lines += [f"  {line}" for line in command.last_lines(log)]
            raise TaskOrderError("\n".join(lines)) from None


def _newest_file(folder: Path) -> Path:
    return max(files_in(folder), key=lambda file: stamp(file)[1:], default=folder)
