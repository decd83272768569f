"""Weights, directions, `after`, tasks that are only scored, and the start model."""

from itertools import islice, permutations

import numpy as np
import pytest

from taskorder.orderers.search.precedence import Precedence
from tests.pipeline.trainer import skills
from tests.pipeline.trainer.test_strategies import FILE, of
from tests.pipeline.trainer.test_trainings import printed_order, stated

GENERAL = {"name": "general", "train": False}


def final_skills(order):
    found = skills.START["skills"]
    for task in order:
        found = skills.trained(found, {task: 10})
    return found


def best_order(value, tasks="abc"):
    return list(max(permutations(tasks), key=lambda order: value(final_skills(order))))


def test_a_change_of_the_goal_reuses_every_score(skilled, order):
    goals = [
        ({}, lambda s: (s["a"] + s["b"] + s["c"]) / 3),
        ({"weight": 9}, lambda s: (9 * s["a"] + s["b"] + s["c"]) / 11),
        ({"weight": 0}, lambda s: (s["b"] + s["c"]) / 2),
        ({"lower_is_better": True, "scale": 0.5}, lambda s: (-2 * s["a"] + s["b"] + s["c"]) / 3),
    ]
    winners = []
    for keys, value in goals:
        skilled.set(tasks=[{"name": "a", **keys}, "b", "c"])
        printed = order("--budget=15")[0]
        assert printed_order(printed) == best_order(value)
        assert skilled.results.verdicts[0]["winner_score"] == pytest.approx(
            0.99 * value(final_skills(best_order(value)))
        )
        assert f",a,{0.99 * final_skills(best_order(value))['a']:.4g}" in printed
        assert bool(skilled.calls()) == (not keys)
        winners.append(printed_order(printed))
    assert winners[0] != winners[1]


def test_the_winner_under_a_weighted_goal_keeps_its_checkpoint(skilled, order):
    skilled.set(tasks=[{"name": "a", "weight": 9}, "b", {"name": "c", "lower_is_better": True}])
    order("--budget=15")
    expected = best_order(lambda s: 9 * s["a"] + s["b"] - s["c"])
    assert skills.load(skilled.winner)["path"] == expected == list("cba")


def test_if_lower_is_better_on_every_task_the_score_is_an_error(skilled, order):
    skilled.set(tasks=[{"name": name, "lower_is_better": True} for name in "abc"])
    assert printed_order(order("--budget=15")[0]) == best_order(lambda s: -s["a"] - s["b"] - s["c"])
    assert skilled.results.verdicts[0]["metric"] == "minus error"


def test_a_task_that_is_only_scored_counts_and_is_never_trained(skilled, order):
    skilled.append(
        "trouble.tmp", "if command == 'train' and given[0] == 'b': model['skills']['general'] /= len(model['path'])"
    )
    skilled.set(tasks=["a", "b", "c", GENERAL | {"weight": 5}], start="org/model")
    scorings = stated(order("--budget=15", "--dry-run")[1])[1]
    printed, said = order("--budget=15")
    calls = skilled.calls()
    assert printed_order(printed)[0] == "b"
    assert {task for call in of(calls, "train") for task in call["tasks"]} == set("abc")
    assert len(of(calls, "score")) == scorings == 31
    final = final_skills(printed_order(printed))
    (found,) = skilled.results.verdicts
    assert found["winner_score"] == pytest.approx(0.99 * (sum(final.values()) + 4 * final["general"]) / 8)
    assert found["start_score"] == pytest.approx(0.99 * 5 * 0.8 / 8)
    assert f"from 0.7920 to {0.99 * final['general']:.4f}" in said

    skilled.set(tasks=list("abc"))
    assert printed_order(order("--budget=15")[0])[-1] == "b"
    assert [call["path"] for call in skilled.calls()] == [[]]


def test_the_rows_of_a_task_that_is_only_scored_reach_no_training(with_rows, order):
    with_rows.set(tasks=["a", "b", "c", {"name": "d", "train": False}])
    order(*FILE)
    calls = with_rows.calls()
    assert {row[0] for call in of(calls, "train") for row in call["rows"]} == set("abc")
    assert all("d" in call["tasks"] for call in of(calls, "score"))


def test_a_start_that_cannot_be_scored_stops_nothing(user, order):
    user.set(start="org/model", train=[word.replace("{init}", "--init={init}") for word in user.spec["train"]])
    script = (user.folder / "train.py").read_text()
    mended = script.replace(
        "init, task, seed, out = arguments",
        "init, task, seed, out = arguments; init = init[7:].removeprefix('org/model')",
    )
    (user.folder / "train.py").write_text(mended)
    said = order("--budget=4")[1]
    assert user.results.verdicts[0]["start_score"] is None
    assert "org/model/model.json" in (user.folder / "out" / said.split("its log is ")[1].split()[0]).read_text()
    user.calls()
    order("--budget=4")
    assert user.calls() == []


@pytest.mark.parametrize("is_folder", [True, False])
def test_what_a_command_writes_to_the_start_model_is_thrown_away(skilled, order, is_folder):
    base = skilled.folder / "base"
    if is_folder:
        base.mkdir()
        (base / "model.json").write_text('{"skills": {"a": 1}, "path": []}')
    skilled.set(start="base")
    skilled.append(
        "trouble.tmp", "if command == 'score': os.makedirs(folder, exist_ok=True); open(folder + '/eval', 'w')"
    )
    order("--budget=4")
    assert skilled.results.verdicts[0]["start_score"] == pytest.approx(0.99 / 4 if is_folder else 0)
    assert [file.name for file in base.glob("*")] == ["model.json"] * is_folder


@pytest.mark.parametrize(
    "options", [["--budget=14"], ["--budget=26"], ["--budget=60"], ["--strategies=all", "--budget=48"], ["--first=d"]]
)
def test_every_training_obeys_after(skilled, order, options):
    skilled.set(tasks=[{"name": "a", "after": ["b", "c"]}, "b", "c", "d", {"name": "e", "after": "b"}])
    order(*options)
    paths = [[step.rstrip("*") for step in call["path"]] for call in of(skilled.calls(), "train")]
    assert len({tuple(path) for path in paths if len(path) == 5}) > 2
    for *earlier, last in paths:
        assert set({"a": "bc", "e": "b"}.get(last, "")) <= set(earlier)


def test_a_budget_for_all_orders_that_obey_finds_the_best_of_them(skilled, order):
    skilled.set(tasks=[{"name": "a", "after": ["b"]}, "b", "c"])
    allowed = [each for each in permutations("abc") if each.index("b") < each.index("a")]
    printed = order("--budget=8")[0]
    assert len(of(skilled.calls(), "train")) == 8
    assert tuple(printed_order(printed)) == max(allowed, key=lambda each: sum(final_skills(each).values()))


@pytest.mark.parametrize("size", [5, 12])
def test_random_orders_obey_and_do_not_repeat(size):
    rule = Precedence(tuple(range(size)), {0: [3], 3: [1, 4]})
    drawn = list(islice(rule.random_orders(np.random.default_rng(0)), 200))
    assert all(max(each.index(1), each.index(4)) < each.index(3) < each.index(0) for each in drawn)
    assert len(set(drawn)) == len(drawn) == (10 if size == 5 else 200)


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [
        (
            [{"name": "a", "after": ["b"]}, {"name": "b", "after": ["c"]}, {"name": "c", "after": ["a"]}],
            [],
            "a after b after c after a",
        ),
        ([{"name": "a", "after": ["a"]}, "b"], [], "a after a"),
        ([{"name": "a", "after": ["x"]}, "b"], [], "'x'"),
        ([{"name": "a", "after": ["general"]}, "b", GENERAL], [], "'general' is never trained"),
        (["a", GENERAL], [], "2 tasks"),
        ([{"name": name, "weight": 0} for name in "ab"], [], "weight 0"),
        ([{"name": "a", "weight": -1}, "b"], [], "tasks.0.weight"),
        ([{"name": "a", "after": ["b"]}, "b", "c"], ["--first=a"], "'a' before 'b'"),
        ([{"name": "a", "after": ["b"]}, "b"], ["--orderer=given[order=a|b]"], "'a' before 'b'"),
    ],
)
def test_a_goal_that_cannot_be_met_is_refused(user, order, tasks, options, message):
    user.set(tasks=tasks)
    assert message in order(*options, ok=False)[1]
    assert not (user.folder / "out").exists()
