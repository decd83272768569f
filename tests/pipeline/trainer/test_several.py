"""Several trainers in `compare`, and several result folders in `report`."""

import json
import re
import shutil

import pytest

import taskorder as to
from tests.pipeline.trainer import skills
from tests.pipeline.trainer.test_strategies import of
from tests.support import ROOT

pytestmark = pytest.mark.slow  # each makes several whole runs
BOTH = ["compare", "--trainer=plain/trainer.yaml", "--trainer=mine/trainer.yaml", "--out=out"]


@pytest.fixture
def two(skilled, jobs_in_process):
    """Two trainers that differ only in a file that their script reads. The second makes task b last."""
    for name in ("plain", "mine"):
        (skilled.folder / name).mkdir()
        for file in ("trainer.yaml", "skills.py"):
            shutil.copy(skilled.folder / file, skilled.folder / name)
    skilled.append("mine/trouble.tmp", "if command == 'train' and 'b' in model['skills']: model['skills']['b'] = 1")
    return skilled


def trained(user, name):
    calls = map(json.loads, (user.folder / name / "calls").read_text().splitlines())
    return sorted(call["path"] for call in of(calls, "train"))


def test_trainers_are_compared_on_the_same_orders(two, command):
    printed = command(*BOTH, "--budget=16")[0]
    assert trained(two, "plain") == trained(two, "mine")
    retained = two.results.landscape.assign(order=lambda runs: runs.order.map("".join))
    retained = retained.pivot(index="order", columns="learner", values="retained")
    assert len(retained) == 4
    assert (retained["mine/trainer.yaml"] > retained["plain/trainer.yaml"]).all()
    kept = [skills.load(two.folder / path)["skills"]["b"] for path in re.findall(r"Checkpoint: (.*)", printed)]
    assert kept[0] < kept[1] == 1
    before = trained(two, "mine")
    command(*BOTH, "--budget=16")
    assert trained(two, "mine") == before


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"tasks": list("abc")}, "differ in their tasks"), ({"lower_is_better": True}, "differ in their tasks")],
)
def test_trainers_with_different_goals_are_refused(two, command, keys, message):
    (two.folder / "mine/trainer.yaml").write_text(json.dumps(two.spec | keys))
    assert message in command(*BOTH, ok=False)[1]
    assert "2 times" in command(*BOTH[:2], "--trainer=mine/../plain/trainer.yaml", "--out=out", ok=False)[1]


def test_a_report_sets_result_folders_side_by_side(two, command):
    command("order", "--trainer=plain/trainer.yaml", "--strategies=all", "--out=first")
    command("order", "--trainer=mine/trainer.yaml", "--out=second")
    runs = to.load_results(two.folder / "second").landscape
    rows = [
        f"theirs,{run},{step},{order[step]},{task},0.5"
        for run, order in enumerate(runs.order)
        for step in range(4)
        for task in order
    ]
    two.append("theirs.csv", "\n".join(["learner,run,step,trained,task,score", *rows]))
    command("report", "theirs.csv", "--out=third")

    printed = command("report", "first", "second", "third", "--out=out")[0]
    apart = [to.load_results(two.folder / name) for name in ("first", "second", "third")]
    names = ["first/trainer.yaml", "second/trainer.yaml", "theirs"]
    for name, results, found in zip(names, apart, two.results.verdicts, strict=True):
        assert found == results.verdicts[0] | {"learner": name, "dataset": "tasks", "metric": "score"}
        assert list(two.results.landscape.query("learner == @name").retained) == list(results.landscape.retained)
    paths = [skills.load(two.folder / path)["path"] for path in re.findall(r"Checkpoint: (.*)", printed)]
    assert [len(path) for path in paths] == [1, 4]
    assert all(name in (two.folder / "out/report.html").read_text() for name in names)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["first", "second", "--out=out"], "weights"),
        (["first", "first", "--out=out"], "2 times"),
        (["first", "--out=first"], "would replace"),
        (["first", "trainer.yaml", "--out=out"], "not a result folder"),
        (["first", "--scale=100", "--out=out"], "--scale"),
        ([str(ROOT / "published/paper"), "--out=out"], "many splits"),
    ],
)
def test_folders_that_cannot_stand_side_by_side_are_refused(skilled, order, command, arguments, message):
    order("--budget=4", "--out=first")
    skilled.set(tasks=[{"name": "a", "weight": 2}, *"bcd"])
    order("--budget=4", "--out=second")
    assert message in command("report", *arguments, ok=False)[1]
    assert not (skilled.folder / "out").exists()
