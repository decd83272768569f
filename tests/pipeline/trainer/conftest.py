import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest

import taskorder as to
from taskorder.pipeline.plan.config import resolve
from taskorder.pipeline.steps import gather, training
from taskorder.pipeline.trainer.pending import all_pending
from taskorder.pipeline.trainer.plan import TrainerPlan


class User:
    """A folder with a trainer, whose two commands are copies of script.py."""

    def __init__(self, folder):
        self.folder, self.seen, python = folder, 0, [sys.executable, "-SI"]
        self.spec = {"tasks": ["a", "b", "c", "d"]}
        self.spec["train"] = [*python, "train.py", "train", "{init}", "{task}", "{seed}", "{out}"]
        self.spec["score"] = [*python, "score.py", "scores", "{model}", "{split}", "{tasks}"]
        for name in ("train.py", "score.py"):
            shutil.copy(Path(__file__).with_name("script.py"), folder / name)
        self.set()

    def set(self, **keys):
        self.spec |= keys
        (self.folder / "trainer.yaml").write_text(json.dumps(self.spec))

    def append(self, name, text):
        with (self.folder / name).open("a") as file:
            file.write(text)

    def calls(self):
        """Those since it was last asked."""
        lines = (self.folder / "calls").read_text().splitlines() if (self.folder / "calls").exists() else []
        new, self.seen = lines[self.seen :], len(lines)
        return list(map(json.loads, new))

    def trained(self):
        return [(call["seed"], *call["order"]) for call in self.calls() if call["command"] == "train"]

    @property
    def results(self):
        return to.load_results(self.folder / "out")

    @property
    def winner(self):
        """The folder of the checkpoint that the last run handed over."""
        (about,) = self.results.provenance["datasets"]["tasks"]["learners"].values()
        return self.folder / "out" / about["winner"]["checkpoint"]

    @property
    def checkpoints(self):
        files = self.folder.glob("out/trainings/checkpoints/*/model.json")
        return sorted(json.loads(file.read_text())["order"] for file in files)


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture
def jobs_in_process(monkeypatch):
    """A command runs a trainer's jobs one after another, with no Snakemake and no figures. It stops at a fault."""

    def run_inside(out, config, *_):
        with contextlib.chdir(out), mock.patch.dict(os.environ):
            plan = TrainerPlan(resolve(config))
            plan.begin()
            Path(".taskorder").mkdir(exist_ok=True)
            for each in all_pending(plan):
                folder = Path(tempfile.mkdtemp(dir=".taskorder"))
                each.hand_over(folder)
                steps = each.file.steps
                for state in sorted(steps, key=lambda state: (steps[state].command == "merge", steps[state].order)):
                    training.main(folder / state, {"variables": {}, "gpu_slots": [], "latency": 0}, [])
            gather.main(plan.key_file("gather"), {"plan": plan.arguments, "key": plan.key("gather")}, [])
        return []

    monkeypatch.setattr("taskorder.commands.trainer.run_inside", run_inside)


@pytest.fixture
def order(user, command, jobs_in_process):
    return lambda *arguments, ok=True: command("order", "--trainer=trainer.yaml", "--out=out", *arguments, ok=ok)


@pytest.fixture
def skilled(user):
    """A user whose commands are those of skills.py. It is told its tasks by name, and reads no rows."""
    shutil.copy(Path(__file__).with_name("skills.py"), user.folder)
    script = [sys.executable, "-SI", "skills.py"]
    user.set(
        train=[*script, "train", "{init}", "{seed}", "{out}", "{tasks}", "--earlier", "{earlier}"],
        merge=[*script, "merge", "{out}", "{models}"],
        score=[*script, "score", "{model}", "{split}", "{tasks}"],
    )
    return user


@pytest.fixture
def with_rows(skilled):
    """The same user with a FILE, rows.jsonl, in which task a has 20 training rows, b has 30, and so on."""
    rows = [
        {"task": task, "split": split, "text": f"{task} {split} {number}"}
        for place, task in enumerate("abcd")
        for split, count in (("train", 20 + 10 * place), ("validation", 5), ("test", 5))
        for number in range(count)
    ]
    skilled.append("rows.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    skilled.set(train=[*skilled.spec["train"][:7], "{rows}", "{task}"], rows="jsonl", replay=0.1, strategies="all")
    return skilled
