"""Scores that are on different scales, are not finite, are given twice, or come from no training."""

import io
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from taskorder.core.scales import mixed_scales
from taskorder.pipeline.trainer.command import Failed
from taskorder.pipeline.trainer.printed_scores import last_number, numbers_by_task
from taskorder.report.cases import cases
from taskorder.report.few_runs.tables import runs_table
from taskorder.report.retention.figures import matrices
from tests.pipeline.trainer.test_trainings import printed_order

FADING = "0.9 - {'a': 0.02, 'b': 0.2, 'c': 0.3}[task] * model['order'][::-1].index(task)"
"""The best order is a, b, c. It ends at 0.86, 0.7 and 0.9, so it retains 0.82."""


@pytest.fixture
def scored_by(user):
    def scored_by(expression):
        user.set(tasks=list("abc"))
        code = f"if command == 'scores':\n for task in tasks: print(task, {expression}, sep=',')\n sys.exit()\n"
        user.append("trouble.tmp", code)

    return scored_by


def test_scores_on_two_scales_are_averaged_only_once_the_scale_is_given(user, order, scored_by):
    scored_by(f"({FADING}) * (100 if task == 'a' else 1)")
    assert "scale" in order("--budget=15", ok=False)[1]
    before = user.trained()
    assert len(before) == 2

    user.set(tasks=[{"name": "a", "scale": 100}, "b", "c"])
    printed = pd.read_csv(io.StringIO(order("--budget=15")[0]))
    assert len(before + user.trained()) == 15
    assert dict(zip(printed.task, printed.score, strict=True)) == {"a": 86, "b": 0.7, "c": 0.9}
    assert user.checkpoints == [list(printed.task)] == [list("abc")]
    winner = user.results.matrices.query("orderer == 'rehearsal'").iloc[0]
    assert (winner.retained, *winner.matrix[-1]) == pytest.approx([0.82, 86, 0.7, 0.9])

    user.set(tasks=list("abc"))
    assert "scale" in order("--budget=15", ok=False)[1]
    user.set(tasks=[{"name": name, "scale": 1} for name in "abc"])
    assert printed_order(order("--budget=15")[0]) == list("bca")
    assert user.calls() == []


@pytest.mark.parametrize(
    ("scores", "are_errors", "expected"),
    [
        ((0.9, 32), False, True),
        ((0.9, 4.2), False, True),
        ((80, 500), False, True),
        ((0.1, 30), True, True),
        ((0.9, 0.02), False, False),
        ((90, 4), False, False),
        ((150, 400), False, False),
        ((0.05, 2.5), True, False),
        ((-0.3, -2.5), False, False),
        ((0.9, np.nan), False, False),
    ],
)
def test_which_scores_are_evidently_on_different_scales(scores, are_errors, expected):
    assert bool(mixed_scales({"a": scores[:1], "b": scores[1:]}, (), are_errors)) == expected


@pytest.mark.parametrize(
    ("word", "lower_is_better", "orderer", "expected"),
    [("nan", False, "rehearsal", "abc"), ("inf", False, "rehearsal", "abc"), ("nan", True, "rehearsal", "cba")],
)
def test_an_order_that_diverges_loses_and_is_named(user, order, scored_by, word, lower_is_better, orderer, expected):
    scored_by(f"'{word}' if 'ca' in ''.join(model['order']) else {FADING}")
    user.set(lower_is_better=lower_is_better)
    printed, said = order("--budget=15", f"--orderer={orderer}")
    assert [printed_order(printed)] == user.checkpoints == [list(expected)]
    assert "c > a (seed 0, random)" in said
    assert {"".join(each) for each in user.results.landscape.order} == {"abc", "acb", "bac", "cba"}
    assert (0, "c", "a", "b") not in user.trained()
    assert (order("--budget=15", f"--orderer={orderer}")[0], user.calls()) == (printed, [])


def test_a_search_goes_on_when_its_first_order_diverges(user, order):
    first = printed_order(order("--budget=4", "--out=first")[0])[0]
    user.append(
        "trouble.tmp",
        f"if command == 'scores' and model['order'][0] == '{first}':\n"
        " for task in tasks: print(task, 'nan', sep=',')\n"
        " sys.exit()",
    )
    assert "non-finite" in order("--budget=4", ok=False)[1]
    assert printed_order(order("--budget=32")[0])[0] != first
    assert np.isfinite(user.results.landscape.retained).all()


def test_a_winner_that_diverges_under_the_second_seed_is_given_no_gain(user, order, scored_by):
    scored_by(f"'nan' if model['seed'] and model['order'] == list('abc') else {FADING}")
    assert "a > b > c (seed 1, random, rehearsal)" in order("--budget=30")[1]
    assert user.results.verdicts[0]["gain"] is None


def test_a_score_may_be_repeated_but_not_contradicted():
    assert numbers_by_task("task,score\na,0.5\nb,1\na,0.50\nb,done", ["a", "b"]) == [0.5, 1]
    assert last_number("0.5\nrank 1 is done\n0.5\n") == 0.5
    for read in (lambda: numbers_by_task("a,0.58\na,0.42", ["a"]), lambda: last_number("0.58\ndone\n0.42")):
        with pytest.raises(Failed, match=r"0\.58 and 0\.42"):
            read()


@pytest.mark.parametrize(("idle", "ok"), [("init", False), ("init and task == 'a'", True)])
def test_a_command_that_never_trains_after_the_first_task_gets_no_answer(user, order, scored_by, idle, ok):
    scored_by("0.9 if task in model['order'] else 0.1")
    user.append(
        "trouble.tmp",
        "open(out + '/args', 'w').write(out)\n"
        "open(out + '/train.log', 'w').write(task)\n"
        f"open(out + '/weights', 'w').write(1000 * (task if not ({idle}) else open(init + '/weights').read(1)))\n"
        f"if {idle}: model['order'].pop()",
    )
    assert ("learns nothing" in order("--budget=15", ok=ok)[1]) != ok


def test_the_table_and_the_figure_show_all_runs(user, order):
    order("--budget=32")
    runs = user.results.landscape
    table = runs_table(user.results)
    rows = pd.DataFrame(table.groups[0], columns=table.header)
    assert len(runs) > len(user.results.matrices.drop_duplicates(["retained"]))
    assert rows.iloc[-1][["Orders", "Runs"]].tolist() == ["all, seeds 0 to 1", str(len(runs))]
    assert float(rows["Worst run"].iloc[-1]) == pytest.approx(runs.retained.min(), abs=1e-4)
    assert rows["Worst run"].iloc[:-1].min() == rows["Worst run"].iloc[-1]
    titles = [ax.get_title() for ax in matrices(cases(user.results)).axes]
    assert f"worst run: {runs.retained.min():.4f}" in titles


def test_a_command_that_scores_both_splits_alike_cannot_show_the_luck_of_its_rows(user, order, scored_by):
    scored_by(FADING)
    order("--budget=30")
    (found,) = user.results.verdicts
    every = [np.mean([eval(FADING, {"task": t, "model": {"order": o}}) for t in o]) for o in permutations("abc")]
    assert (found["reason"], found["test_rows"]) == ("rows", 20)
    assert found["gain"] == pytest.approx(0.82 - np.mean(every))
