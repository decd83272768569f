"""Train one prefix with the user's command, score it, and delete what is no longer needed. The output marks it done.

All that it needs is in the round.json beside its output, so an edit to the trainer cannot reach a job that waits.
"""

import json
import math
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.core.fingerprint import files_in
from taskorder.pipeline.trainer import command
from taskorder.pipeline.trainer.command import Failed
from taskorder.pipeline.trainer.folder import Trainings, folder_stamp, stamp

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main(output: Path, threads: int, inputs: list[Path]) -> None:
    os.environ.update(dict.fromkeys(_THREADS, str(threads)), PYTHONUNBUFFERED="1")
    try:
        _Job(output.absolute()).run()
    except (TaskOrderError, OSError) as error:
        write_text(output.with_suffix(".fault"), str(error))  # the main process says it, wherever this job ran
        sys.exit(str(error))


class _Job:
    def __init__(self, output: Path) -> None:
        self.output, self.state = output, output.name
        self.round: dict[str, Any] = json.loads(output.with_name("round.json").read_bytes())
        self.step, self.folder = self.round["steps"][self.state], Trainings(Path(self.round["trainings"]))

    def run(self) -> None:
        self.output.with_suffix(".started").touch()
        if not self.folder.checkpoint(self.state).exists():
            self._train()
        for split, scoring in self.step["score"].items():
            if self.folder.scores(scoring["key"]) is None:
                scores = self._score(split, scoring["rows"])
                self.folder.save_scores(
                    scoring["key"], scores, split=split, order=self.step["order"], seed=self.step["seed"]
                )
        self.output.touch()
        self._delete_unneeded()

    def _train(self) -> None:
        parent, task, out = self.step["parent"], self.step["order"][-1], self.output.with_suffix(".out")
        init = self.folder.checkpoint(parent) if parent else None
        if init and not init.exists():
            raise TaskOrderError(f"The checkpoint {init} has gone. Run again to make it anew.")
        before = {file: stamp(file) for file in init.rglob("*") if file.is_file()} if init else {}
        values = {"init": str(init or self.round["start"]), "task": task, "out": str(out), "rows": self.step["rows"]}
        out.mkdir()
        try:
            self._call("train", values)
            if not any(file.is_file() and file.stat().st_size for file in out.rglob("*")):
                raise Failed("wrote nothing to {out}")
            if any(stamp(file) != earlier for file, earlier in before.items()):
                raise Failed("changed {init}, from which other orders start too")
            if self.output.with_name("round.json").exists():  # or a later run has cleared this one's folder away
                self.folder.checkpoint(self.state).parent.mkdir(exist_ok=True)
                out.rename(self.folder.checkpoint(self.state))
        except Failed as failure:
            raise self._fault("train", f"task '{task}'", failure) from None
        finally:
            shutil.rmtree(out, ignore_errors=True)
            self.folder.delete([parent] * any(stamp(file) != earlier for file, earlier in before.items()))

    def _score(self, split: str, rows: list[str]) -> list[float]:
        tasks, values = self.step["order"], {"model": str(self.folder.checkpoint(self.state)), "split": split}
        scores, what = [], "the tasks learned"
        try:
            if "tasks" in command.placeholders(self.round["score"]):
                return command.numbers_by_task(self._call("score", values | {"tasks": tasks, "rows": rows}), tasks)
            for task, own in zip(tasks, rows, strict=True):
                what = f"task '{task}'"
                scores.append(command.last_number(self._call("score", values | {"task": task, "rows": own})))
        except Failed as failure:
            raise self._fault("score", f"{what} ({split})", failure) from None
        return scores

    def _call(self, name: str, values: command.Values) -> str:
        self._require_unchanged(name)
        arguments = command.filled(self.round[name], {**values, "seed": str(self.step["seed"])})
        log = self.folder.log(self.state, name)
        return command.run(arguments, self.round["folder"], log, self.round["timeout"], keep_output=name == "score")

    def _require_unchanged(self, name: str) -> None:
        """Or the result would be kept under the name of what was planned."""
        changed = [Path(file) for file, planned in self.round["stamps"][name].items() if stamp(file) != planned]
        for folder, planned in self.round["stamps"]["inputs"].items() if name == "train" else ():
            if folder_stamp(Path(folder)) != planned:
                changed.append(max(files_in(Path(folder)), key=lambda file: stamp(file)[1:], default=Path(folder)))
        if changed:
            raise TaskOrderError(
                f"{changed[0]} changed while the workflow ran. If you edited it, run again. If a command writes it, "
                "let it write to {out}, or to a place that is not in 'inputs' and not an argument of its own."
            )

    def _fault(self, name: str, what: str, failure: Failed) -> TaskOrderError:
        log, learned = self.folder.log(self.state, name), self.step["order"][: -1 if name == "train" else None]
        after = f" after {' > '.join(learned)}" if learned else ""
        first = f"The {name} command {failure}, on {what}{after}, with seed {self.step['seed']}."
        return TaskOrderError(
            "\n".join([first, f"Its log, {log}, ends:", *(f"  {line}" for line in command.last_lines(log))])
        )

    def _delete_unneeded(self) -> None:
        """What is unneeded stays so, and each job is marked done before it looks. So jobs need no lock."""
        present, steps = self.folder.checkpoints(), self.round["steps"]
        waiting = steps.keys() - {path.name for path in self.output.parent.iterdir()}
        needed = {*waiting, *(steps[state]["parent"] for state in waiting), *self.round["keep"]}
        contenders = {state: key for state, key in self.round["contenders"].items() if state in present}
        means = {
            state: math.fsum(scores) / len(scores)
            for state, key in contenders.items()
            if (scores := self.folder.scores(key))
        }
        needed.add(max(means, key=lambda state: self.round["sign"] * means[state], default=""))
        self.folder.delete(present - needed)
