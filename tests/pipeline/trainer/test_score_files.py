"""Scores as tools give them: in JSON files, between progress bars, and for a list with commas."""

import io
import json
import math
import sys

import pandas as pd
import pytest

from taskorder.core.errors import TaskOrderError
from taskorder.pipeline.trainer.command import Failed
from taskorder.pipeline.trainer.printed_scores import last_number, numbers_by_task
from taskorder.pipeline.trainer.score_files import ScoreFiles
from taskorder.pipeline.trainer.spec import Spec
from tests.pipeline.trainer.script import retained
from tests.pipeline.trainer.test_trainings import stated

HARNESS = {
    "results": {
        "gsm8k": {"alias": "gsm8k", "exact_match,strict-match": 0.25, "exact_match_stderr,strict-match": "N/A"},
        "v1.5": {"alias": "v1.5", "acc,none": 0.5, "acc_stderr,none": 0.01},
        "v1": {"alias": "v1", "acc,none": math.nan},
    },
    "config": {"model": "hf"},
}
"""The layout of lm-evaluation-harness 0.4."""
WRITES_JSON = """
import json, sys
from train import load, retained

model, out, tasks, splits, *rows = sys.argv[1:]
order = load(model)["order"]
scores = {}
for split in splits.split(","):
    by_task = dict(zip(order, retained(order, split, 0)))
    scores[split] = {task: {"acc,none": by_task[task], "f1": by_task[task] / 2} for task in tasks.split(",")}
json.dump(scores, open(out + "/results_1.json", "w"))
print(json.dumps({"command": "score", "splits": splits, "tasks": tasks, "rows": rows}), file=open("calls", "a"))
print(0.123)
"""


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def test_the_files_of_the_harness_and_of_the_hugging_face_trainer_are_read(tmp_path):
    trainers = {"eval_a[1]_accuracy": 0.75, "epoch": 1}
    files = {".__model/results_2027.json": HARNESS, "all_results.json": trainers, "eval_results.json": trainers}
    written(tmp_path, files | {"train_results.json": {"train_loss": 3}, "a[1].json": {"test": 7}})
    own = {"gsm8k": "results.gsm8k.exact_match,strict-match"}
    harness = ScoreFiles("**/results_*.json", "results.{task}.acc,none", own)
    assert [harness.read(tmp_path, task, "test") for task in ("gsm8k", "v1.5")] == [0.25, 0.5]
    assert math.isnan(harness.read(tmp_path, "v1", "test"))
    assert ScoreFiles("*_results.json", "eval_{task}_accuracy").read(tmp_path, "a[1]", "test") == 0.75
    assert ScoreFiles("{task}.json", "{split}").read(tmp_path, "a[1]", "test") == 7


@pytest.mark.parametrize(
    ("files", "metric", "named"),
    [
        ({"r.json": HARNESS}, "results.{task}.acc,none", ["exact_match,strict-match", "'results.gsm8k'"]),
        ({"r.json": HARNESS, "s.json": {}}, "results.mmlu.acc", ["'gsm8k', 'v1.5', 'v1'"]),
        ({"r.json": HARNESS}, "results.{task}", ["alias"]),
        ({"r.json": HARNESS}, "results.{task}.exact_match_stderr,strict-match", ["N/A"]),
        ({"r.json": {"acc": True}}, "acc", ["true"]),
        ({"r.json": {"acc": 0.5}, "s.json": {"acc": 0.6}}, "acc", ["0.5", "0.6"]),
        ({"r.json": "{"}, "acc", ["r.json"]),
        ({"deep/r.json": {"acc": 0.5}}, "acc", ["deep/r.json"]),
    ],
)
def test_a_score_that_is_not_there_is_named_with_what_is(tmp_path, files, metric, named):
    with pytest.raises(Failed) as fault:
        ScoreFiles("*.json", metric).read(written(tmp_path, files), "gsm8k", "test")
    assert all(text in f"{fault.value} {fault.value.fix}" for text in named)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"scores": ""}, "'scores'"),
        ({"metric": ""}, "'metric'"),
        ({"metric": "acc"}, "{task}"),
        ({"metric": "{task}.{seed}"}, "{seed}"),
        ({"scores": "../r.json"}, "within"),
        ({"score": "s {model} {tasks:,} {split}"}, "{out}"),
        ({"score": "s {model} {tasks:,} {out}"}, "{split}"),
        ({"score": "s {model} {tasks:,} {splits} {out}"}, "both splits"),
        ({"score": "s {model} --tasks={tasks} {split} {out}"}, "{tasks:,}"),
    ],
)
def test_keys_that_cannot_give_each_score_are_refused_at_once(user, keys, named):
    user.set(score="s {model} {tasks:,} {split} {out}", scores="r.json", metric="{task}.acc")
    Spec.read(user.folder / "trainer.yaml")
    user.set(**keys)
    with pytest.raises(TaskOrderError) as fault:
        Spec.read(user.folder / "trainer.yaml")
    assert named in str(fault.value)


@pytest.mark.parametrize(("splits", "calls"), [("{split}", 6), ("{splits:,}", 3)])
def test_a_run_reads_its_scores_from_files_and_a_wrong_key_costs_no_training(user, order, splits, calls):
    user.append("tool.py", WRITES_JSON)
    score = [sys.executable, "-S", "tool.py", "{model}", "{out}", "{tasks:,}", splits]
    tasks = ["a", "b", {"name": "c", "metric": "{split}.c.f1"}]
    user.set(tasks=tasks, score=score, scores="**/results_*.json", metric="{split}.{task}.acc")
    assert "acc,none" in order("--budget=3", ok=False)[1]
    assert len(user.trained()) == 1

    user.set(metric="{split}.{task}.acc,none")
    printed, said = order("--budget=3")
    made = [call["command"] for call in user.calls()]
    assert [made.count("train"), made.count("score")] == [2, calls]
    assert stated(said)[1] >= calls
    frame = pd.read_csv(io.StringIO(printed))
    expected = retained(list(frame.task), "test")
    halved = [score / 2 if task == "c" else score for task, score in zip(frame.task, expected, strict=True)]
    assert list(frame.score) == pytest.approx(halved, abs=1e-4)
    assert len(list(user.folder.glob("out/trainings/checkpoints/*"))) == 1


def test_both_splits_get_their_rows_in_one_call(with_rows, order):
    with_rows.append("tool.py", WRITES_JSON.replace('load(model)["order"]', "list('abcd')"))
    score = [sys.executable, "-S", "tool.py", "{model}", "{out}", "{tasks:,}", "{splits:,}", "{rows}"]
    with_rows.set(score=score, scores="*.json", metric="{split}.{task}.f1", strategies=["sequence"])
    order("rows.jsonl", "--task=task", "--budget=4")
    last = with_rows.calls()[-1]
    seen = [set(map(tuple, pd.read_json(file, lines=True)[["split", "task"]].to_numpy())) for file in last["rows"]]
    assert seen == [{(split, task)} for split in ("validation", "test") for task in last["tasks"].split(",")]


def test_a_name_with_a_comma_is_refused_before_any_training(user, order):
    user.set(tasks=["a", "b,c"], score=[*user.spec["score"][:-1], "{tasks:,}"])
    assert "'b,c'" in order(ok=False)[1]
    assert user.calls() == []


def test_dollar_braces_reach_the_script(user, order):
    user.set(tasks=["a", "b"], train=["env", "NAME=${task}-${lr}-{task}", *user.spec["train"]])
    user.append("trouble.tmp", "if command == 'train': open('names.log', 'a').write(os.environ['NAME'] + ' ')")
    order("--budget=2")
    assert sorted((user.folder / "names.log").read_text().split()) == ["${task}-${lr}-a", "${task}-${lr}-b"]


def test_progress_bars_and_colours_do_no_harm():
    tqdm = pytest.importorskip("tqdm", reason="comes with the extra: make pretrained").tqdm
    by_task = io.StringIO()
    for number, task in enumerate(tqdm(["a", "b [x]", "c"], file=by_task, mininterval=0, desc="step [1]")):
        for _ in tqdm(iter(range(2)), file=by_task, leave=False):
            pass
        print(f"\x1b[32m{task},0.{number}\x1b[0m", file=by_task)
    assert numbers_by_task(by_task.getvalue(), ["a", "b [x]", "c"]) == [0, 0.1, 0.2]
    alone = io.StringIO()
    with tqdm(total=3, file=alone, postfix={"loss": 7}):
        print(0.9, file=alone)
    assert last_number(alone.getvalue()) == 0.9


def test_a_launchers_line_may_follow_the_score_but_no_other_number():
    assert last_number("0.9\n[2027-01-04 10:00:00,1] [INFO] [launch.py:351:main] Process 71 exits well.\n") == 0.9
    for printed in ("128\naccuracy: 0.9", "128\n{'accuracy': 0.9}\ndone", "128\n90%", "0.8\r0.9", "accuracy: 0.9"):
        with pytest.raises(Failed):
            last_number(printed)
