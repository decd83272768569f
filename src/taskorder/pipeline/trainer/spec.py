"""trainer.yaml: read and checked."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.metrics import USERS_ERROR, USERS_SCORE, Metric
from taskorder.core.names import split_list
from taskorder.pipeline.plan.config import checked
from taskorder.pipeline.trainer.command import PLACEHOLDER, placeholders, with_commas
from taskorder.pipeline.trainer.goal import Goal
from taskorder.pipeline.trainer.score_files import ScoreFiles

COMMANDS = ("train", "score", "merge")
SPLITS = ("train", "validation", "test")
PARQUET = "parquet"
JSON_LINES = "jsonl"
DEFAULT_MEGABYTES = 4000
DEFAULT_MINUTES = 240
DEFAULT_REPLAY = 0.05
_MAY_TAKE = {
    "train": ("init", "task", "tasks", "earlier", "seed", "out", "rows"),
    "score": ("model", "task", "tasks", "split", "splits", "seed", "rows", "out"),
    "merge": ("models", "out", "init", "seed"),
}
_MUST_TAKE: dict[str, dict[tuple[str, ...], str]] = {
    "train": {
        ("init",): "or every task would start from scratch",
        ("out",): "the folder to write to",
        ("task", "tasks", "rows"): "to know the task",
    },
    "score": {
        ("model",): "the checkpoint to score",
        ("task", "tasks", "rows"): "to know the task",
        ("split", "splits", "rows"): (
            "or orders would be chosen on the test scores. "
            "With lm_eval, let it choose the rows, as in --samples {split}.json or --include_path tasks/{split}"
        ),
    },
    "merge": {
        ("models",): "the checkpoints to merge",
        ("out",): "the folder to write to",
    },
}
_LISTS = {"tasks": "task", "earlier": "earlier task", "models": "checkpoint", "splits": "split"}
"""The values that give an argument for each of several things."""
_OF_A_SHELL = {"|", "||", "&&", ";", "&", ">", ">>", "<", "2>", "2>&1"}


@dataclass(frozen=True)
class Spec:
    """docs/reference/trainers.md explains each key."""

    folder: Path
    train: list[str]
    score: list[str]
    merge: list[str] = field(default_factory=list)
    score_files: ScoreFiles | None = None
    """Without them, the score command prints its scores."""
    tasks: list[str] = field(default_factory=list)
    """Their names, with those that are only scored."""
    goal: Goal = field(default_factory=Goal)
    strategies: list[str] = field(default_factory=list)
    replay: float = DEFAULT_REPLAY
    start: str = ""
    rows: str = PARQUET
    inputs: list[str] = field(default_factory=list)
    resources: dict[str, Any] = field(default_factory=dict)
    timeout: float | None = None

    @classmethod
    def read(cls, path: Path) -> "Spec":
        try:
            given = checked(_with_tasks_as_mappings(_as_text(path)), "trainer", "key")
            tasks = given.get("tasks", [])
            given["tasks"] = [task["name"] for task in tasks]
            given["goal"] = Goal.of(tasks, given.pop("lower_is_better", False))
            given |= {command: _words(command, given[command]) for command in COMMANDS if command in given}
            given["score_files"] = _score_files(given.pop("scores", ""), given.pop("metric", ""), tasks, given["score"])
            return cls(path.absolute().parent, **given)
        except TaskOrderError as error:
            raise TaskOrderError(f"{path}: {error}") from None

    @property
    def metric(self) -> Metric:
        return USERS_ERROR if self.goal.lower_is_better else USERS_SCORE

    @property
    def commands(self) -> dict[str, list[str]]:
        """The words of those that are given."""
        return {command: getattr(self, command) for command in COMMANDS if getattr(self, command)}

    def label_of(self, task: str) -> str:
        """Return what a report calls a task's score."""
        return self.score_files.label_of(task) if self.score_files else self.metric.label

    def takes(self, command: str, name: str) -> bool:
        """Return whether a command has the placeholder of this name."""
        return name in placeholders(getattr(self, command))

    def check(self, output: Path) -> None:
        """Refuse a program, a script or an input that is not there."""
        for program, *arguments in self.commands.values():
            if not shutil.which(self.folder / program if os.sep in program else program):
                fix = (
                    "To set a variable, begin with env" if "=" in program else "Check its name, and that it may be run"
                )
                raise TaskOrderError(f"The trainer's program '{program}' is not found. {fix}.")
            script = next((word for word in arguments if not word.startswith("-")), "")
            if re.fullmatch(r"[^\s{]+\.(py|sh)", script) and not (self.folder / script).exists():
                raise TaskOrderError(f"The trainer's script {self.folder / script} does not exist. Check its path.")
        for path in (self.folder / name for name in self.inputs):
            if not path.exists():
                raise TaskOrderError(f"The trainer's input {path} does not exist. Check its path.")
            if output.resolve().is_relative_to(path.resolve()):
                raise TaskOrderError(f"The results would change the trainer's input {path}. Choose another folder.")

    def check_names(self, tasks: list[str]) -> None:
        """Refuse a task that a list with commas could not hold."""
        for words in self.commands.values():
            if any("{tasks:,}" in word or "{earlier:,}" in word for word in words):
                with_commas(tasks)

    @property
    def job_resources(self) -> dict[str, Any]:
        """The resources of a job, as Snakemake names them. A profile's defaults are too small for a training."""
        resources = {"mem_mb": DEFAULT_MEGABYTES, "runtime": DEFAULT_MINUTES} | self.resources
        resources.pop("threads", None)
        if "gpus" in resources:
            resources["gpu"] = resources.pop("gpus")
        if resources.get("gpu"):
            resources.setdefault("nodes", 1)  # or SLURM may spread a job's GPUs over several
        if "mem" in resources and "mem_mb" not in self.resources:
            del resources["mem_mb"]
        return resources


def _as_text(path: Path) -> dict[str, Any]:
    """Return the file's keys with every value as it is written, so that the tasks 01 and no keep their names."""
    try:
        text = path.read_bytes()
        content = yaml.load(text, yaml.BaseLoader)
    except OSError as error:
        raise TaskOrderError(f"{error.strerror}. Check the path.") from None
    except yaml.YAMLError as error:
        raise TaskOrderError(f"It is not valid YAML: {' '.join(str(error).split())}") from None
    if not (isinstance(content, dict) and content):
        raise TaskOrderError("It must hold lines of 'key: value', with the commands train and score.")
    keys = [key.value for key, _ in yaml.compose(text).value]
    if len(keys) > len(content):
        raise TaskOrderError(f"The key '{max(keys, key=keys.count)}' is given twice. Keep one.")
    return {key: value for key, value in content.items() if value not in ("", "~", "null")}


def _with_tasks_as_mappings(written: dict[str, Any]) -> dict[str, Any]:
    """Turn a text of names, or a name in the list of tasks, into mappings. Anything else is left to the schema."""
    tasks = written.get("tasks")
    if isinstance(tasks, str):
        tasks = split_list(tasks)
    if not isinstance(tasks, list):
        return written
    return written | {"tasks": [task if isinstance(task, dict) else {"name": task} for task in tasks]}


def _score_files(pattern: str, metric: str, tasks: list[dict[str, Any]], command: list[str]) -> ScoreFiles | None:
    """Return where the score command writes its scores, or None if it prints them."""
    task_metrics = {task["name"]: task["metric"] for task in tasks if "metric" in task}
    taken = placeholders(command)
    if not pattern:
        if metric or task_metrics or "splits" in taken:
            given = "{splits}" if "splits" in taken else "'metric'"
            raise TaskOrderError(f"{given} needs 'scores', the JSON file that the score command writes to its {{out}}.")
        return None
    if "out" not in taken:
        raise TaskOrderError("'score' must take {out}, the folder in which 'scores' is looked for.")
    files = ScoreFiles(pattern, metric, task_metrics)
    files.check([task["name"] for task in tasks], taken)
    return files


def _words(command: str, given: str | list[str]) -> list[str]:
    """Return a command's words, or refuse it."""
    try:
        words = shlex.split(given) if isinstance(given, str) else given
    except ValueError as error:
        raise TaskOrderError(f"'{command}' cannot be read as a command: {error}.") from None
    if operators := _OF_A_SHELL.intersection(words):
        raise TaskOrderError(
            f"'{command}' runs with no shell, so it cannot use {min(operators)}. Put that in a script."
        )
    taken = placeholders(words)
    strangers = sorted(taken.difference(_MAY_TAKE[command]))
    if strangers:
        raise unknown(f"value in '{command}',", f"{{{strangers[0]}}}", [f"{{{name}}}" for name in _MAY_TAKE[command]])
    for names, why in _MUST_TAKE[command].items():
        if taken.isdisjoint(names):
            raise TaskOrderError(f"'{command}' must take {{{names[0]}}}, {why}.")
    if command == "score":
        for one, several in (("task", "tasks"), ("split", "splits")):
            if {one, several} <= taken:
                raise TaskOrderError(f"'score' takes both {{{one}}} and {{{several}}}. Keep one.")
    has_several_files = command == "score" and not taken.isdisjoint({"tasks", "splits"})
    _require_whole_words(words, _LISTS | {"rows": "file"} if has_several_files else _LISTS)
    return words


def _require_whole_words(words: list[str], lists: dict[str, str]) -> None:
    """Refuse a list within a word, unless commas are to join it."""
    for word in words:
        for name, joined in PLACEHOLDER.findall(word):
            if name in lists and not joined and not PLACEHOLDER.fullmatch(word):
                raise TaskOrderError(
                    f"{{{name}}} gives an argument for each {lists[name]}. Write it as a word of its own, "
                    f"or write {{{name}:,}} for one argument with commas."
                )
