"""What a user's commands are asked to do, and what is kept. Jobs run in this process."""

import io
import json
import re
import shutil
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.pipeline.trainer.script import retained


def stated(said):
    """The trainings, scorings and checkpoints that the first line announces."""
    first = said.splitlines()[0]
    return [int(re.search(rf"(\d+) {noun}|$", first)[1] or 0) for noun in ("trainings", "scorings", "checkpoints")]


def printed_order(printed):
    return list(pd.read_csv(io.StringIO(printed), dtype=str, keep_default_na=False).task)


@pytest.mark.parametrize(
    ("options", "budget"),
    [
        ([], 12),
        (["--budget=4"], 4),
        (["--budget=27"], 27),
        (["--budget=26", "--orderer=rehearsal[budget=8]"], 26),
        (["--budget=24", "--orderer=random"], 24),
    ],
)
def test_the_cost_is_said_first_and_is_what_is_paid(user, order, options, budget):
    trainings, scorings, checkpoints = stated(order(*options, "--dry-run")[1])
    assert (user.calls(), (user.folder / "out").exists()) == ([], False)
    printed, said = order(*options)
    calls = user.calls()
    trained = [(call["seed"], *call["order"]) for call in calls if call["command"] == "train"]
    assert stated(said) == [trainings, scorings, checkpoints]
    assert budget - 4 < len(set(trained)) == len(trained) <= trainings <= budget
    assert len(calls) - len(trained) <= scorings
    assert "takes at most" in said or (len(trained), len(calls)) == (trainings, trainings + scorings)
    assert max(call.get("held", 0) for call in calls) <= checkpoints <= trainings
    assert "takes at most" in said or checkpoints <= 5
    assert user.checkpoints == [printed_order(printed)]
    assert Path(re.search(r"^Checkpoint: (.*)", said, re.M)[1], "model.json").exists()
    again = order(*options)
    assert (again[0], stated(again[1]), user.calls()) == (printed, [0, 0, 0], [])


@pytest.mark.parametrize(
    ("lower_is_better", "orderer", "sign"),
    [(False, "rehearsal", 1), (True, "rehearsal", -1), (False, "rehearsal[reverse=true]", -1)],
)
def test_the_order_is_chosen_on_validation_and_reported_on_test(user, order, lower_is_better, orderer, sign):
    user.set(tasks=list("abc"), lower_is_better=lower_is_better)
    printed = order("--budget=15", f"--orderer={orderer}")[0]
    best, on_test = (
        max(permutations("abc"), key=lambda order: sign * sum(retained(order, split)))
        for split in ("validation", "test")
    )
    assert tuple(printed_order(printed)) == best != on_test
    assert user.checkpoints == [list(best)]
    summary, flip = user.results.summary.set_index("orderer"), -1 if lower_is_better else 1
    mean = np.mean([retained(each, "test") for each in permutations("abc")])
    assert summary.retained[orderer] == pytest.approx(flip * np.mean(retained(best, "test")))
    assert summary.retained["random"] == pytest.approx(flip * mean)
    assert summary.gain.isna().all()
    assert (user.results.verdicts[0]["order"], user.results.verdicts[0]["reason"]) == ("unclear", "one_seed")


def test_what_is_left_buys_a_second_seed_on_which_the_gain_is_measured(user, order):
    user.set(tasks=list("abc"), score=[*user.spec["score"][:3], "score", "{model}", "{split}", "{task}"])
    scorings, calls = stated(order("--budget=30")[1])[1], user.calls()
    assert [call["seed"] for call in calls if call["command"] == "train"] == [0] * 15 + [1] * 15
    assert len(calls) - 30 == scorings
    found, every = user.results.verdicts[0], [np.mean(retained(each, "test")) for each in permutations("abc")]
    assert (found["reason"], found["runs"], found["orders"]) == ("rows", 12, 6)  # its two splits favour other orders
    winner = max(permutations("abc"), key=lambda order: sum(retained(order, "validation")))
    again = {order: np.mean(retained(order, "test", seed=1)) for order in permutations("abc")}
    assert found["gain"] == pytest.approx(again[winner] - np.mean(list(again.values())))
    assert found["spread"] == pytest.approx(np.std(every, ddof=1))


def test_a_command_that_takes_no_seed_gets_no_second_one(user, order):
    user.set(tasks=list("ab"), train=[word.replace("{seed}", "5") for word in user.spec["train"]])
    order("--budget=100")
    assert len(user.trained()) == 4


def test_a_larger_budget_another_orderer_and_a_longer_list_reuse_what_is_there(user, order):
    order("--budget=8")
    first = user.trained()
    winner = printed_order(order("--budget=16")[0])
    second = user.trained()
    assert len(first) == 8 and 15 <= len({*first, *second}) <= 16
    assert all(len(each) <= 1 + 2 for each in {*first} & {*second})  # only starts whose checkpoints were deleted
    handed_over = user.checkpoints
    assert winner in handed_over

    loser = next(list(each[1:]) for each in first if len(each) == 5 and list(each[1:]) not in handed_over)
    said = order("--budget=4", f"--orderer=given[order={'|'.join(loser)}]")[1]
    assert (user.trained(), user.checkpoints, "Checkpoint:" in said) == ([], handed_over, False)
    user.set(tasks=list("edcba"))
    order("--budget=5", f"--orderer=given[order={'|'.join(winner)}]")
    assert user.trained() == [(0, *winner, "e")]
    assert user.checkpoints == sorted([*handed_over, [*winner, "e"]])


def test_edits(user, order, command):
    (user.folder / "data").mkdir()
    user.append("data/rows.txt", "1")
    user.append("helper.py", "")
    user.append("train.py", "if False:\n    import helper\n")
    user.set(
        tasks=list("abc"), inputs=["data"], train=[*user.spec["train"][:2], "-Xlog=calls.log", *user.spec["train"][2:]]
    )
    winner = printed_order(order("--budget=6")[0])
    everything = set(user.trained())

    user.append("score.py", "# edited\n")
    order("--budget=6")
    assert set(user.trained()) == everything - {(0, *winner)}
    for runs, name in enumerate(("train.py", "helper.py", "data/rows.txt"), 2):
        user.append(name, "# edited\n")
        order("--budget=6")
        assert (set(user.trained()), user.checkpoints) == (everything, [winner] * runs)

    (user.folder / "train.py").touch()
    (user.folder / "data/__pycache__").mkdir()
    for name in ("calls.log", "data/__pycache__/rows.pyc", "unrelated.py"):
        user.append(name, "more")
    user.set(timeout=100, resources={"gpus": 1})
    shutil.copytree(user.folder, user.folder / "moved", ignore=shutil.ignore_patterns("out"))
    command("order", "--budget=6", "--trainer=moved/trainer.yaml", "--out=out")
    assert (user.folder / "moved/calls").read_text() == (user.folder / "calls").read_text()
    assert user.calls() == []


@pytest.mark.parametrize(
    ("command_", "code", "message"),
    [
        ("train", "open(out + '/model.json', 'w').write('{'); sys.exit(3)", "train command ended with status 3"),
        ("train", "os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("train", "os.system('sleep 600')", "timeout of 2 s"),
        ("train", "sys.exit()", "wrote nothing"),
        ("scores", "sys.exit()", "printed no number"),
        ("scores", "[print(f'{task},0.123') for task in tasks]", "both 0.123 and"),
    ],
)
def test_a_fault_is_named_and_what_had_finished_is_kept(user, order, command_, code, message):
    user.set(tasks=list("abc"), timeout=2 if "sleep" in code else 100)
    user.append(
        "trouble.tmp",
        f"if (command, len(model['order'])) == ('{command_}', 2):\n print('last words', flush=True); {code}",
    )
    fault, before = order("--budget=3", ok=False)[1], user.trained()
    assert message in fault
    assert f"'{before[1][-1]}" in fault or command_ == "scores"
    assert "last words" in fault
    assert "last words" in Path(re.search(r"log, (.*), ends", fault)[1]).read_text()

    (user.folder / "trouble.tmp").unlink()
    order("--budget=3")
    assert len(user.trained()) == {"scores": 1, "train": 2}[command_]


def test_files_behind_a_wrapper_and_those_of_one_task_count(user, order):
    user.append("run.sh", f'exec "{user.spec["train"][0]}" -SI ./train.py train "$1" "$2" "$3" "$4"')
    user.set(
        tasks=list("ab"), train=["sh", "run.sh", "{init}", "{task}", "{seed}", "{out}", "--rows={task}.txt", "cache"]
    )
    user.append("trouble.tmp", "os.makedirs('cache', exist_ok=True)")
    for name, expected in (("b.txt", 4), ("train.py", 4), ("a.txt", 4)):  # the start b has to be made again too
        user.append(name, "# edited\n")
        order("--budget=4")
        assert len(user.trained()) == expected
    user.set(tasks=list("abc"))
    user.append("c.txt", "")
    order("--budget=3", f"--orderer=given[order={'|'.join(user.checkpoints[0])}]")
    assert len(user.trained()) == 1


def test_a_cache_among_the_inputs_is_named_after_one_training(user, order):
    (user.folder / "data").mkdir()
    user.set(inputs=["data"])
    user.append("trouble.tmp", "open('data/cached.bin', 'w')")
    assert "cached.bin changed" in order(ok=False)[1]
    assert len(user.trained()) == 1


def test_when_all_orders_tie_the_winner_keeps_its_checkpoint(user, order):
    scores = {"a": 0.91, "b": 0.82, "c": 0.73, "d": 0.97}
    user.append(
        "trouble.tmp", f"if command == 'scores': [print(*pair, sep=',') for pair in {scores}.items()]; sys.exit()"
    )
    winner = printed_order(order("--budget=24")[0])
    assert user.checkpoints == [winner]


def test_an_edit_during_a_run_is_never_kept_under_the_old_name(user, order):
    user.append("trouble.tmp", "open('train.py', 'a').write('# edited')")
    assert "train.py changed" in order(ok=False)[1]
    assert len(user.trained()) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tasks:", "task:", "Unknown key 'task'"),
        ("score:", "#", "'score' is a required"),
        ("[a, b]", "[a, b", "not valid YAML"),
        ("[a, b]", "[a, a]", "'a' is listed 2 times"),
        ("[a, b]", "[a]", "too short"),
        ("[a, b]", "[a, {name: b, scale: 0}]", "tasks.1.scale"),
        ("[a, b]", "[a, {name: b, scael: 9}]", "scael"),
        pytest.param("[a, b]", str(list(range(1001))), "the limit is 1,000", id="1,001 tasks"),
        ("[a, b]", "", "no tasks"),
        ("{out}", "{output}", "{output}"),
        (" {init}", "", "must take {init}"),
        (" {split}", "", "must take {split}"),
        ("{out}", "{out} > log", "no shell"),
        ("{out}", "{out} 'open", "quotation"),
        ("{out}", "{out} {rows}", "FILE"),
        ("{split} {task}", "{split} --tasks={tasks}", "word of its own"),
        ("train: sh", "train: GPU=0 sh", "begin with env"),
        ("train.py", "trian.py", "trian.py does not exist"),
        ("timeout: 9", "timeout: soon", "timeout"),
        ("timeout: 9", "lower_is_better: maybe", "lower_is_better"),
        ("timeout: 9", "resources: {gpus: one}", "resources.gpus"),
        ("timeout: 9", "inputs: [data]", "data does not exist"),
        ("timeout: 9", "inputs: [.]", "would change"),
        ("timeout: 9", "tasks: [c, d]", "'tasks' is given twice"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_any_job(user, order, old, new, message):
    text = (
        "tasks: [a, b]\ntrain: sh train.py {init} {task} {out}\nscore: sh score.py {model} {split} {task}\ntimeout: 9"
    )
    (user.folder / "trainer.yaml").write_text(text.replace(old, new))
    assert message in order(ok=False)[1]
    assert not (user.folder / "out").exists()


def test_names_that_yaml_would_take_for_numbers_stay_as_written(user, order):
    text = (user.folder / "trainer.yaml").read_text().replace('"a", "b", "c", "d"', "01, no, 1.50, 2026-01-01")
    (user.folder / "trainer.yaml").write_text("\ufeff" + text + "\r\n")
    assert sorted(printed_order(order("--budget=4")[0])) == ["01", "1.50", "2026-01-01", "no"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--budget=3", "at least 4"),
        ("--orderer=lookahead", "cannot be planned"),
        ("--orderer=oracle", "cannot be planned"),
        ("--orderer=max_path", "Give a FILE"),
        ("--orderer=largest_first", "Give a FILE"),
        ("--orderer=given[order=x]", "'x'"),
        ("--protocol=transfer", "protocol"),
        ("--learner=ella", "--learner"),
        ("--target=y", "FILE"),
        ("--trainer=other.yaml", "2 times"),
        ("--changes=maybe", "retrain"),
    ],
)
def test_what_does_not_fit_a_trainer_is_refused(user, order, option, message):
    assert message in order(option, ok=False)[1]
    assert not (user.folder / "out").exists()


def test_a_script_given_as_a_learner_is_not_run(tmp_path, command):
    (tmp_path / "train.py").write_text("open('ran', 'w')\nclass Net: pass\n")
    assert "--trainer" in command("order", "split_digits", "--learner=train.py", ok=False)[1]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("tasks", "budget"), [("abcd", 40), ("abcdefg", 50)])
def test_a_search_in_rounds_goes_on_after_a_fault_as_if_there_had_been_none(user, order, tasks, budget):
    user.set(tasks=list(tasks), train=[word.replace("{seed}", "0") for word in user.spec["train"]])
    user.append(
        "trouble.tmp", f"if command == 'train' and open('calls').read().count('train') == {budget - 9}: sys.exit(1)"
    )
    most, before = stated(order(f"--budget={budget}", "--dry-run")[1]), order(f"--budget={budget}", ok=False)
    (user.folder / "trouble.tmp").unlink()
    printed, said = order(f"--budget={budget}")
    calls = user.calls()
    trained = [tuple(call["order"]) for call in calls if call["command"] == "train"]
    assert len(trained) - 1 == len(set(trained)) <= most[0] == budget
    assert len(trained) - (budget - 9) <= stated(said)[0] <= 10 and before[0] == ""
    assert max(call.get("held", 0) for call in calls) <= most[2]
    assert user.checkpoints == [printed_order(printed)]
    assert sum(retained(printed_order(printed), "validation")) == max(
        sum(retained(each, "validation")) for each in trained if len(each) == len(tasks)
    )


def test_a_cheaper_trainer_stands_in(user, order):
    user.set(tasks=list("abc"))
    cheap = {key: [word.replace("{seed}", "7") for word in user.spec[key]] for key in ("train", "score")}
    (user.folder / "cheap.yaml").write_text(json.dumps(cheap))
    options = "--budget=5", "--orderer=rehearsal[stand_in=cheap.yaml]"
    assert "proxy model gets at most 15 trainings and 15 scorings" in order(*options, "--dry-run")[1]
    assert "proxy model" not in order("--budget=15", options[1], "--dry-run")[1]
    printed, calls = order(*options)[0], user.calls()
    seeds = [call["seed"] for call in calls if call["command"] == "train"]
    assert seeds[:16] == [7] * 15 + [0] and seeds.count(0) <= 5
    assert {call["split"] for call in calls if call["seed"] == 7 and "split" in call} == {"validation"}
    best = max(permutations("abc"), key=lambda order: sum(retained(order, "validation")))
    assert [printed_order(printed)] == user.checkpoints == [list(best)]
    (about,) = user.results.provenance["datasets"]["tasks"]["learners"].values()
    assert list(about["agreement"].values()) == [pytest.approx(1, abs=1e-3)]
    assert (order(*options)[0], user.calls()) == (printed, [])
