"""`taskorder report`, against measures that are worked out plainly."""

import re
import shutil
import subprocess
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import taskorder as to
from tests.support import ROOT

GUIDE = (ROOT / "docs/guides/report-on-my-runs.md").read_text()
ORDERS = list(permutations(["cats", "d_o%g $", "07"]))[:4]


def recipe(name):
    """The guide's function of that name."""
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", GUIDE, re.S) if f"def {name}(" in block]
    namespace = {}
    exec(code, namespace)
    return namespace[name]


def made_runs(seeds=2):
    rng = np.random.default_rng(0)
    return [
        (learner, seed, order, rng.uniform(0.3, 0.9, (3, 3)).round(4))
        for learner in ("ewc", "a&b <i>")
        for order in ORDERS
        for seed in range(seeds)
    ]


@pytest.fixture
def table(tmp_path, monkeypatch):
    def table(runs):
        monkeypatch.chdir(tmp_path)
        rows = [
            (learner, run, seed, step + 1, order[step], order[place], score)
            for run, (learner, seed, order, matrix) in enumerate(runs)
            for step, scores in enumerate(matrix)
            for place, score in enumerate(scores[: step + 1])
        ]
        columns = ["learner", "run", "seed", "step", "trained", "task", "score"]
        pd.DataFrame(rows, columns=columns).to_csv("scores.csv", index=False)
        return pd.read_csv("scores.csv", dtype={"task": str, "trained": str})

    return table


@pytest.fixture
def report(command, tmp_path):
    def report(frame=None, *options, ok=True, **saving):
        if frame is not None:
            frame.to_csv(tmp_path / "scores.csv", index=False, **saving)
        said = command("report", "scores.csv", "--out=out", *options, ok=ok)
        return (to.load_results(tmp_path / "out"), said[0]) if ok else said[1]

    return report


def test_the_measures_the_page_and_the_tables(table, report, tmp_path):
    summary = report(table(runs := made_runs()))[0].summary.set_index("learner")
    assert list(pd.read_csv("out/summary.csv").learner) == ["ewc", "a&b <i>"]
    for learner, row in summary.iterrows():
        own = [(order, matrix) for name, _, order, matrix in runs if name == learner]
        assert row.retained == pytest.approx(np.mean([matrix[2] for _, matrix in own]))
        falls = [(max(m[0, 0], m[1, 0]) - m[2, 0] + m[1, 1] - m[2, 1]) / 2 for _, m in own]
        assert row.forgetting == pytest.approx(np.mean(falls))
        finals = [
            [np.mean([m[2, order.index(task)] for its, m in own if its == order]) for order in ORDERS]
            for task in ORDERS[0]
        ]
        assert (row.aopd, row.mopd) == pytest.approx((np.ptp(finals, axis=1).mean(), np.ptp(finals, axis=1).max()))
    page = (tmp_path / "out/report.html").read_text()
    assert "<i>" not in page
    assert f"{100 * summary.aopd.iloc[0]:.1f}" in page
    if shutil.which("pdflatex"):
        document = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        document += r"\input{retention}\input{variance}\end{document}"
        subprocess.run(["pdflatex", "-halt-on-error", document], cwd="out/tables", check=True, capture_output=True)


def test_a_file_as_people_save_it_gives_the_same(table, report, no_report):
    clean, names = table(runs := made_runs()), ["retained", "forgetting", "aopd", "mopd"]
    expected = report(clean)[0].summary.set_index("learner")[names]

    def check(*frame, sign=1, **saving):
        found = report(*frame, **saving)[0].summary.set_index("learner").loc[expected.index, names]
        if sign == 1:
            pd.testing.assert_frame_equal(found, expected)
        assert list(found.retained) == pytest.approx(list(sign * expected.retained))

    check(
        clean.assign(score=100 * clean.score).sample(frac=1, random_state=0), sep=";", decimal=",", encoding="utf-8-sig"
    )
    check(
        clean.assign(score=[f"{100 * score:.2f}%" for score in clean.score], step=clean.step - 1).rename(
            columns=str.title
        )
    )
    mixed = clean.assign(score=clean.score.where(clean.learner == "ewc", 100 * clean.score), run=clean.run // 2)
    check(mixed, "--scale=a&b <i>=100")
    check(clean.assign(score=clean.score.where(clean.task != "07", 50 * clean.score)), "--scale=07=50")
    check(pd.concat([clean, clean[clean.step == 3].assign(step=0, trained=None, score=0.1)]))
    wide = clean.pivot(index=["learner", "run", "seed", "step", "trained"], columns="task", values="score")
    check(wide.reset_index().rename(columns={"cats": "Cats"}).assign(remark="fine"), sep=";", decimal=",")
    check(wide.reset_index().drop(columns="step").assign(mmlu=55.5))
    check(pd.concat([clean, clean[clean.task == clean.trained].assign(task="mmlu", score=55.5)]))
    check(clean, "--lower-is-better", sign=-1)

    logs = []
    for number, (learner, seed, order, matrix) in enumerate(runs):
        lines = [f"{task},{step},{matrix[step, task]},1.0,0" for step in range(3) for task in range(3)]
        (folder := type(ROOT)(f"log{number}")).mkdir()
        header = "eval_exp,training_exp,eval_accuracy,eval_loss,forgetting"
        (folder / "eval_results.csv").write_text("\n".join([header, "0,None,0.1,2.3,0", *lines]))
        logs.append((learner, seed, order, folder))
    recipe("from_avalanche")(logs)
    check(None)


def test_our_own_matrices_give_our_own_numbers(table, report, no_report, tmp_path):
    ours = to.load_results(ROOT / "published/retention_shared")
    found = ours.matrices.query("orderer == 'rehearsal' and dataset == 'split_digits'")
    runs = [(row.learner, row.repeat, row.order, np.stack(row.matrix)[1:]) for row in found.itertuples()]
    summary = report(table(runs[:80]))[0].summary.set_index("learner")
    expected = ours.summary.query("orderer == 'rehearsal' and dataset == 'split_digits'").set_index("learner")
    assert len(summary) > 1
    for measure in ("retained", "forgetting", "backward_transfer"):
        assert list(summary[measure]) == pytest.approx(list(expected[measure][summary.index]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.iloc[:-1], "run '15', seed 1: task 'cats' has no score at step 3"),
        (lambda t: t.iloc[:-3], "run '15', seed 1: it has 2 steps where others have 3, and lacks 'cats'"),
        (
            lambda t: pd.concat([t, t.iloc[[7]]]),
            "run '1', seed 1: task 'cats' has several scores at step 2, in rows 9, 98",
        ),
        (lambda t: t[(t.run > 0) | (t.step != 2)], "run '0', seed 0: task 'd_o%g $' is scored but never trained"),
        (lambda t: t[t.step < 3], "every other run lacks a task too"),
        (lambda t: t.assign(score=t.score.where(t.run == 2, 100 * t.score)), "run '2', seed 0: it has fractions"),
        (lambda t: t.assign(score=t.score.where(t.task != "07", 100 * t.score)), "Task '07' scores about"),
        (lambda t: t.assign(score=t.score.where(t.learner == "ewc", 100 * t.score)), "--scale 100"),
        (lambda t: t.assign(trained=t.task), "step 2 must name one task"),
        (lambda t: t.assign(score=t.score.mask(t.index == 4)), "has no score at step 3"),
        (lambda t: t.assign(score=t.score.astype(object).mask(t.index == 4, "oops")), "Row 6, column 'score'"),
        (lambda t: t.assign(task=t.task.mask(t.index == 4)), "Row 6, column 'task'"),
        (lambda t: t.drop(columns="trained"), "column 'trained'"),
        (lambda t: t.drop(columns="run"), "no column 'run'"),
        (lambda t: t.drop(columns=["task", "score"]), "a column for each task"),
    ],
)
def test_a_fault_is_named(table, report, change, message, tmp_path):
    assert message in report(change(table(made_runs())), ok=False)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("top", "metric"), [(1.0000001, "accuracy"), (1.1, "score"), (-0.2, "score"), (250, "score")])
def test_scores_that_are_no_percentages_stay_as_they_are(table, report, no_report, top, metric):
    scores = table(made_runs())
    summary = report(scores.assign(score=scores.score.mask(scores.index == 0, top)))[0].summary
    assert set(summary.metric) == {metric}
    assert summary.retained.mean() == pytest.approx(scores.score[scores.step == 3].mean())


def level(order, value):
    return order, np.full((3, 3), value)


def test_order_against_seed_and_the_ranking(table, report, no_report):
    def runs(seeds):
        by_order = {"steady": [0.7] * 4, "touchy": [0.5, 0.6, 0.65, 0.8]}
        return [
            (name, seed, *level(order, value + (seed + place * seed % 2) / 10_000))
            for name, values in by_order.items()
            for place, (order, value) in enumerate(zip(ORDERS, values, strict=True))
            for seed in range(seeds)
        ]

    results, printed = report(table(runs(2)))
    assert [each["order"] for each in results.verdicts] == ["no", "yes"]
    assert re.search(r"touchy is above steady in 1 of the 4 orders.* 10\.0 points, and in 1 under every seed", printed)
    assert [each["reason"] for each in report(table(runs(1)))[0].verdicts] == ["bounded", "one_seed"]
    assert [each["reason"] for each in report(table(runs(2)[:2]))[0].verdicts] == ["one_order"]


def test_a_learner_that_stays_below_one_percent_comes_last(table, report, no_report):
    runs = [(name, seed, order, matrix * (1 if name == "ewc" else 100)) for name, seed, order, matrix in made_runs()]
    summary = report(table(runs), "--scale=100")[0].summary.set_index("learner")
    for learner, row in summary.iterrows():
        assert row.retained == pytest.approx(np.mean([run[3][2] for run in runs if run[0] == learner]) / 100)


@pytest.mark.parametrize("scale", ["0", "many", "dogs=100"])
def test_a_scale_that_makes_no_sense_is_named(table, report, scale):
    assert "--scale" in report(table(made_runs()), f"--scale={scale}", ok=False)


def test_the_luck_of_the_rows_is_that_of_a_binomial(table, report, no_report):
    runs = [("mine", seed, *level(order, 0.8)) for order in ORDERS for seed in range(2)]
    for options, rows in (([], 20), (["--test-rows=400"], 400)):
        (found,) = report(table(runs), *options)[0].verdicts
        assert (found["test_rows"], found["rows_spread"]) == (rows, pytest.approx((0.8 * 0.2 / (3 * rows)) ** 0.5))


def test_a_matrix_with_a_column_for_each_task(report, no_report, tmp_path):
    (tmp_path / "scores.csv").write_text("trained,a,b,c,mmlu\n,,,,61\na,90,,,60\nb,70,88,,58\nc,50,60,92,52\n")
    results = report()[0]
    assert results.summary[["retained", "forgetting"]].iloc[0].tolist() == pytest.approx([2.02 / 3, 0.34])
    assert "from 61 to 52" in " ".join(results.provenance["datasets"]["scores.csv"]["notes"])


def test_a_folder_of_logs_is_sent_to_a_recipe_that_works(report, command, no_report, tmp_path):
    (tmp_path / "logs/run1").mkdir(parents=True)
    (tmp_path / "logs/run1/1_chat.json").write_text('{"chat": 0.9}')
    (tmp_path / "logs/run1/2_math.json").write_text('{"chat": 0.6, "math": 0.8}')
    heading = re.search("under '(.*)'", command("report", "logs", "--out=out", ok=False)[1])[1]
    assert f"## {heading}" in GUIDE
    recipe("from_logs")("logs")
    assert report()[0].summary.retained.tolist() == pytest.approx([0.7])
