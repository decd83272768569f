"""What each strategy gives a user's commands, what it costs, and which one the answer names."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.pipeline.trainer import skills
from tests.pipeline.trainer.test_trainings import printed_order, stated

pytestmark = pytest.mark.slow  # each makes several whole runs
FILE = ["rows.jsonl", "--task=task"]
SIZES = {"a": 20, "b": 30, "c": 40, "d": 50}
"""Each task's training rows."""


def of(calls, command):
    return [call for call in calls if call["command"] == command]


def spent(calls):
    """A mixed job counts as one training for each task."""
    return sum(4 if call["path"] in (["mixed*"], ["a+b+c+d*"]) else 1 for call in of(calls, "train"))


def path_of(said, title="Checkpoint"):
    return json.loads(Path(re.search(rf"^{title}: (.*)", said, re.M)[1], "model.json").read_text())["path"]


def require_right_rows(calls):
    for call in of(calls, "train"):
        rows = call["rows"]
        *earlier, last = (step.rstrip("*") for step in call["path"])
        counts = Counter(row[0] for row in rows)
        assert len(set(rows)) == len(rows)
        assert {row.split()[1] for row in rows} == {"train"}
        if last == "mixed":
            assert counts == SIZES
            assert len({row[0] for row in rows[:20]}) > 2
        elif last == "reviewed":
            assert counts == {task: size // 10 for task, size in SIZES.items()}
        else:
            assert counts.pop(last) == SIZES[last]
            replayed = [counts[task] for task in earlier]
            assert counts.keys() <= set(earlier)
            assert not counts or (sum(replayed) == SIZES[last] // 10 and max(replayed) - min(replayed) <= 1)


@pytest.mark.parametrize(("options", "budget", "seeds"), [([], 25, {0}), (["--budget=45"], 45, {0, 1})])
def test_each_strategy_gets_its_rows_within_one_budget(with_rows, order, options, budget, seeds):
    trainings, scorings, checkpoints = stated(order(*FILE, *options, "--dry-run")[1])
    printed, said = order(*FILE, *options)
    calls = with_rows.calls()
    require_right_rows(calls)
    trained = [(call["seed"], *call["path"]) for call in of(calls, "train")]
    assert len(set(trained)) == len(trained)
    assert budget - 8 < spent(calls) <= trainings == budget
    assert len(of(calls, "score")) <= scorings
    assert max(call["held"] for call in calls) <= checkpoints
    assert {call["seed"] for call in of(calls, "train") if call["path"] == ["mixed*"]} == seeds

    first, *rest = printed_order(printed)
    best = [first, *(f"{task}*" for task in rest)]
    assert (path_of(said), path_of(said, "The best order's checkpoint")) == (["mixed*"], best)
    assert len(list(with_rows.folder.glob("out/trainings/checkpoints/*"))) == 2
    assert (0, *best, "reviewed*") in trained
    (plain,) = (list(path[1:]) for path in trained if len(path) == 5 and "*" not in "".join(path[1:]))
    merged = [call["path"][0] for call in of(calls, "merge")]
    assert merged[0] == [[task] for task in "abcd"]
    assert sorted(merged[1:]) == sorted([[path[: end + 1] for end in range(4)] for path in (best, plain)])
    assert (order(*FILE, *options)[0], with_rows.calls()) == (printed, [])


def test_the_results_hold_each_strategys_score(skilled, order):
    said = order("--strategies=all")[1]
    (found,) = skilled.results.verdicts
    alone = [skills.trained({}, {task: 10}) for task in "abcd"]
    expected = {"mixed": 0.99 * (1 - 0.8**10), "merged": 0.99 * sum(skills.mean(alone).values()) / 4}
    summary = skilled.results.summary
    assert found["strategy"] == "mixed"
    assert {name: found["strategy_scores"][name] for name in expected} == pytest.approx(expected)
    assert summary.set_index("strategy").retained[list(expected)].to_dict() == pytest.approx(expected)
    assert set(summary.strategy) == {"mixed", "merged", "replay", "sequence", "averaged"}
    assert found["strategy_lead"] == pytest.approx(expected["mixed"] - found["winner_score"])

    scores = found["strategy_scores"]
    decision = said.partition("Decision")[2]
    lines = [line for line in decision.splitlines() if re.search(r"0\.\d{4}", line)]
    shown = [re.findall(r"0\.\d{4}", line) for line in lines[:3]]
    with_none = max(scores[name] for name in ("sequence", "merged", "averaged"))
    assert shown == [
        [f"{each:.4f}" for each in row]
        for row in ([scores["mixed"], scores["replay"]], [scores["replay"]], [with_none])
    ]


def test_without_a_file_the_script_is_told_the_tasks(skilled, order):
    order("--strategies=mixed,replay")
    calls = of(skilled.calls(), "train")
    assert spent(calls) <= 16
    assert [call["tasks"] for call in calls if call["tasks"][1:]] == [list("abcd")]
    for call in calls:
        assert call["earlier"] == [step.rstrip("*") for step in call["path"][:-1]]


@pytest.mark.parametrize(("harm", "searched"), [(0, "replay"), (0.5, "sequence")])
def test_the_search_goes_on_under_the_better_of_replay_and_sequence(skilled, order, harm, searched):
    skilled.append("trouble.tmp", f"if command == 'train' and call['earlier']: model['skills'][given[0]] -= {harm}")
    order("--strategies=sequence,replay")
    ends = [call["path"] for call in of(skilled.calls(), "train") if len(call["path"]) == 4]
    replayed = [[step.rstrip("*") for step in path] for path in ends if path[-1].endswith("*")]
    plain = [path for path in ends if not path[-1].endswith("*")]
    once, often = (plain, replayed) if searched == "replay" else (replayed, plain)
    assert len(once) == 1 < len(often)
    assert once[0] == often[0]
    assert skilled.results.verdicts[0]["strategy"] == searched


def test_adding_a_strategy_reuses_the_search(skilled, order):
    printed, said = order()
    assert "strategies: all" in said
    skilled.calls()
    again, said = order("--strategies=mixed")
    assert (again, "strategies: all" in said) == (printed, False)
    assert [call["tasks"] for call in of(skilled.calls(), "train")] == [list("abcd")]


def test_another_share_or_merge_command_repeats_only_its_own_jobs(with_rows, order):
    options = [*FILE, "--strategies=mixed,merged,reviewed", "--orderer=given[order=a|b|c|d]", "--budget=13"]
    order(*options)
    with_rows.calls()
    with_rows.set(replay=0.2)
    order(*options)
    (call,) = of(with_rows.calls(), "train")
    assert (call["path"], len(call["rows"])) == ([*"abcd", "reviewed*"], 28)
    with_rows.set(merge=[with_rows.spec["merge"][0], "-B", *with_rows.spec["merge"][1:]])
    order(*options)
    calls = with_rows.calls()
    assert (sorted(call["path"] for call in of(calls, "train")), len(of(calls, "merge"))) == (
        [[task] for task in "abcd"],
        1,
    )


def test_every_order_is_tried_and_the_best_is_averaged_with_no_further_training(skilled, order):
    printed = order("--strategies=averaged", "--budget=64")[0]
    calls = skilled.calls()
    assert len(of(calls, "train")) == 64
    assert [call["path"][0][-1] for call in of(calls, "merge")] == [printed_order(printed)]
    assert max(call["held"] for call in calls) < 20


@pytest.mark.parametrize("command_", ["train", "merge"])
def test_a_strategy_that_diverges_loses_and_is_named(skilled, order, command_):
    is_hit = "call['tasks'][1:]" if command_ == "train" else "True"
    skilled.append("trouble.tmp", f"if command == '{command_}' and {is_hit}: model['skills']['a'] = float('nan')")
    said = order("--strategies=mixed,merged")[1]
    lost, other = ("mixed", "merged") if command_ == "train" else ("merged", "mixed")
    assert set(skilled.results.verdicts[0]["strategy_scores"]) == {"sequence", other}
    assert f"not finite under {lost}" in said


def test_a_merge_that_fails_is_named_and_repeats_no_training(skilled, order):
    skilled.append("trouble.tmp", "if command == 'merge': sys.exit('no such layer')")
    assert re.search("merge command.*merged model(.|\n)*no such layer", order("--strategies=all", ok=False)[1])
    before = skilled.calls()
    (skilled.folder / "trouble.tmp").unlink()
    order("--strategies=all")
    trained = [tuple(call["path"]) for call in of(before + skilled.calls(), "train")]
    assert len(trained) == len(set(trained))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--strategies=mixed", "--tasks {tasks}"),
        ("--strategies=replay", "--earlier {earlier}"),
        ("--strategies=reviewed", "--rows {rows}"),
        ("--strategies=merged", "merge: python"),
        ("--strategies=all,averaged", "merge: python"),
        ("--strategies=mixd", "'mixd'"),
    ],
)
def test_a_strategy_that_the_commands_cannot_run_is_refused_with_the_line_to_add(user, order, option, message):
    assert message in order(option, ok=False)[1]
    assert not (user.folder / "out").exists()


@pytest.mark.parametrize(
    ("option", "message"), [("--budget=15", "at least 16"), ("--orderer=rehearsal[reverse=true]", "does not fit")]
)
def test_what_does_not_fit_the_strategies_is_refused(skilled, order, option, message):
    assert message in order("--strategies=all", option, ok=False)[1]
    assert not (skilled.folder / "out").exists()


def test_tasks_that_parquet_cannot_mix_are_refused_before_any_job(with_rows, order):
    (with_rows.folder / "data").mkdir()
    for task, label in (("a", "yes"), ("b", 1)):
        rows = [json.dumps({"text": f"{task} {number}", "label": label}) for number in range(20)]
        with_rows.append(f"data/{task}.jsonl", "\n".join(rows))
    with_rows.set(tasks=list("ab"), rows="parquet")
    assert "rows: jsonl" in order("data", ok=False)[1]
    assert not (with_rows.folder / "out").exists()


@pytest.mark.parametrize("budget", [6, 20])
def test_the_answer_says_if_the_first_task_was_never_varied(skilled, order, budget):
    said = order(f"--budget={budget}", "--orderer=rehearsal[budget=20]")[1]
    firsts = {call["path"][0] for call in of(skilled.calls(), "train")}
    assert (f"starts with '{min(firsts)}'" in said) == (len(firsts) == 1) == (budget < 20)


def test_the_decision_names_every_strategy_that_ties_with_the_winner(skilled, order):
    skilled.append("trouble.tmp", "if command == 'train': model['skills'] = dict.fromkeys('abcd', 0.5)")
    said = order("--strategies=all")[1]
    (found,) = skilled.results.verdicts
    scores = found["strategy_scores"]
    assert len(scores) >= 4
    assert list(scores.values()) == pytest.approx([scores["mixed"]] * len(scores))
    tied = set(re.findall(r"(\S+) ties ", said))
    assert tied < set(scores) - {found["strategy"]}
    assert len(tied) == len(scores) - 2  # the winner's rival has a line of its own
