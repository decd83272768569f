"""round.json: all that the jobs of one round need. The main process writes it, and each job reads it.

So an edit to the trainer cannot reach a job that waits. A job imports this module, so it stays light.
"""

import dataclasses
import functools
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from taskorder.core.files import write_text
from taskorder.core.metrics import Metric, metric_named
from taskorder.core.objective import Objective
from taskorder.core.strategies import MERGING, ORDERED, Strategy
from taskorder.pipeline.trainer.folder import Trainings
from taskorder.pipeline.trainer.score_files import ScoreFiles
from taskorder.pipeline.trainer.watched import Stamps, Watched

ROUND_FILE = "round.json"


class ToScore(NamedTuple):
    """Some tasks' scores on one split, which are stored together under a key."""

    split: str
    key: str
    tasks: list[str]
    rows: list[str]
    """Each task's file."""


class Contender(NamedTuple):
    """The keys of the scores of a model that may win."""

    validation: list[str]
    test: list[str]


def validation_scores(
    contenders: Mapping[str, Contender], trainings: Trainings, metric: Metric
) -> dict[str, dict[str, float]]:
    """Return the scores so far by task, with higher as better. Models that lack some, or diverged, are left out."""
    scores = {}
    for name, keys in contenders.items():
        parts = list(map(trainings.scoring, keys.validation))
        if all(parts) and not any(map(trainings.has_diverged, keys.validation + keys.test)):
            printed = {task: score for part in parts if part for task, score in part.by_task.items()}
            scores[name] = {task: metric.sign * score for task, score in printed.items()}
    return scores


@dataclass(frozen=True, kw_only=True)
class Step:
    """One job: the last step of a path."""

    strategy: Strategy = Strategy.SEQUENCE
    order: list[str]
    """The tasks that its model has learned. There are none if it scores the trainer's `start`."""
    seed: int
    trains: bool
    """Whether it makes its checkpoint. It is false if only scores are lacking."""
    price: int = 0
    """The trainings that it counts as."""
    sources: list[str] = field(default_factory=list)
    """The states whose checkpoints it makes its own from: the one to go on from, or those to merge."""
    history: list[str] = field(default_factory=list)
    """The keys of the scores after all earlier steps."""
    own_keys: list[str] = field(default_factory=list)
    """Those of its own scores, on the same split."""
    rows: str = ""
    """The file of the training rows."""
    to_score: list[ToScore]

    @property
    def command(self) -> str:
        """The one that makes its checkpoint."""
        return "merge" if self.strategy in MERGING else "train"

    def values(self, start: str, sources: list[str], out: str) -> dict[str, str | list[str]]:
        """Return what its command is told. `sources` are the folders of the checkpoints that it reads."""
        init = sources[0] if sources and self.command == "train" else start
        values: dict[str, str | list[str]] = {"init": init, "models": sources, "out": out, "rows": self.rows}
        if self.strategy not in ORDERED:
            return values | {"task": self.strategy, "tasks": self.order, "earlier": []}
        *earlier, task = self.order
        replayed = earlier if self.strategy == Strategy.REPLAY else []
        return values | {"task": task, "tasks": [task], "earlier": replayed}

    @property
    def title(self) -> str:
        """What a message calls its work."""
        if not self.order:
            return "the start model"
        if self.strategy not in ORDERED:
            return f"the {self.strategy} model"
        how = " with replay" if self.strategy == Strategy.REPLAY else ""
        after = f" after {' > '.join(self.order[:-1])}" if self.order[1:] else ""
        return f"task '{self.order[-1]}'{how}{after}"


@dataclass(frozen=True, kw_only=True)
class Watch:
    """What a job needs to see an edit during the run, and to note which files its commands write."""

    run: str
    """A name for this run of the workflow."""
    named: dict[str, Stamps]
    """By command, the files whose contents are hashed into the names of its results."""
    inputs: dict[str, str]
    """The stamp of each folder or file that the trainer lists."""
    watched: Watched
    scripts_and_configs: Stamps
    """The watched files of which an edit stops the run at once."""
    marks_of_use: dict[str, str]
    """By command, the file to touch once a result rests on its present revision."""


@dataclass(frozen=True, kw_only=True)
class RoundFile:
    commands: dict[str, list[str]]
    """The words of each."""
    score_files: ScoreFiles | None
    start: str
    timeout: float | None
    folder: str
    """Where the commands run."""
    trainings: str
    metric_name: str
    objective: Objective
    """With the tasks by name."""
    watch: Watch
    steps: dict[str, Step] = field(default_factory=dict)
    """By the name of the state that each one makes."""
    orders: dict[str, Contender] = field(default_factory=dict)
    """By state, the orders that may win. The best keeps its checkpoint."""
    alternatives: dict[str, Contender] = field(default_factory=dict)
    """The models of the other strategies. So does the best of those."""
    keep: list[str] = field(default_factory=list)
    """The states that a later round may go on from."""
    parents: dict[str, str] = field(default_factory=dict)
    """Each state's, if orders are averaged. A checkpoint then stays for as long as one that follows it does."""

    @property
    def metric(self) -> Metric:
        return metric_named(self.metric_name)

    @functools.cached_property
    def followers(self) -> Counter[str]:
        """For each state, the number of jobs whose checkpoints are made from it, directly or not."""
        followers = Counter[str]()
        for step in self.steps.values():
            sources = set(step.sources)
            while sources:
                followers.update(sources)
                sources = {source for state in sources if state in self.steps for source in self.steps[state].sources}
        return followers

    def write(self, folder: Path) -> None:
        write_text(folder / ROUND_FILE, json.dumps(dataclasses.asdict(self)))

    @classmethod
    def read(cls, folder: Path) -> Self:
        fields = json.loads((folder / ROUND_FILE).read_bytes())
        fields["objective"] = Objective(**fields["objective"])
        if fields["score_files"]:
            fields["score_files"] = ScoreFiles(**fields["score_files"])
        fields["watch"]["watched"] = Watched(**fields["watch"]["watched"])
        fields["watch"] = Watch(**fields["watch"])
        for state, step in fields["steps"].items():
            step["to_score"] = [ToScore(*each) for each in step["to_score"]]
            step["strategy"] = Strategy(step["strategy"])
            fields["steps"][state] = Step(**step)
        for group in ("orders", "alternatives"):
            fields[group] = {state: Contender(*keys) for state, keys in fields[group].items()}
        return cls(**fields)
