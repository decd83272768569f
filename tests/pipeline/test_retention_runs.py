"""The retention protocol through the workflow and the command line."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import taskorder as to
from taskorder.cli import app
from taskorder.core.tasks import pooled
from taskorder.pipeline.plan.config import resolve
from taskorder.pipeline.plan.plan import Plan
from taskorder.store.results import COLUMNS
from tests.in_process import InProcess
from tests.support import ROOT, classified

NAMES = ["50% a_b", "x&y", "<i>", "$z", "cat", "dog", "eel", "fox"]
NETWORK, OWN = "network[hidden=8,method=l2,steps=10]", "sklearn.naive_bayes:GaussianNB"
CONFIG = {
    "preset": "retention",
    "output": "results/quick",
    "datasets": [{"name": "animals", "path": "animals.csv", "target": "kind", "classes_per_task": 2}, "split_fashion"],
    "learners": [NETWORK, OWN],
    "orderers": ["rehearsal", "infomax", "best_order"],
    "splits": 10,
    "hyperparameters": "tune",
}


def write_animals(path):
    rows = pooled(classified(classes=2, rows=40, own=True).tasks)
    pd.DataFrame(rows.X, columns=list("abcd")).assign(kind=np.array(NAMES)[rows.y.astype(int)]).to_csv(
        path, index=False
    )


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    project = InProcess(tmp_path_factory.mktemp("retention"), config=CONFIG)
    write_animals(project.folder / "animals.csv")
    assert "Split Fashion is not available" in project.run(env={"TASKORDER_DATA": ""}).text
    return project


def test_the_summary_follows_from_the_matrices_and_the_landscape(project):
    results = project.results
    assert {name: list(getattr(results, name).columns) for name in results.provenance["frames"]} == COLUMNS["retention"]
    for learner in (NETWORK, OWN):
        summary = results.summary[results.summary.learner == learner].set_index("orderer")
        runs, orders = (frame[frame.learner == learner] for frame in (results.matrices, results.landscape))
        assert list(summary.index) == ["random", "rehearsal", "best_order", "worst_order"]
        assert list(summary.role) == ["baseline", "ranked", "peeks", "peeks"]
        assert len(orders) == 10 * 2 * 24
        assert summary.retained["random"] == pytest.approx(orders.retained.mean())
        ours = [np.stack(matrix)[-1].mean() for matrix in runs[runs.orderer == "rehearsal"].matrix]
        assert summary.gain["rehearsal"] == pytest.approx(np.mean(ours) - orders.retained.mean())
        assert (summary.trainings["rehearsal"], summary.joint.notna().all()) == (64, learner == NETWORK)

        by_order = orders.set_index(["split", "repeat", orders.order.map(tuple).map(str)]).retained
        for run in runs.itertuples():
            assert run.retained == by_order[run.split, run.repeat, str(tuple(run.order))]
            if run.orderer == "best_order":
                other = by_order[run.split, 1 - run.repeat]
                assert other[str(tuple(run.order))] == other.max()
    assert len({frozenset(order) for order in results.matrices.order}) == 10  # each split has its own deal


def test_the_page_says_what_was_found_and_the_tables_compile(project):
    folder = project.folder / "results/quick"
    page = (folder / "report.html").read_text()
    for words in (
        "the learners rank",
        "it needs a basis",
    ):
        assert words in page
    assert "<i>" not in page
    gains = project.results.summary.query("orderer == 'rehearsal'").set_index("learner").gain
    assert {found["learner"]: found["gain"] for found in project.results.verdicts} == pytest.approx(dict(gains))
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    source = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{retention}\input{variance}\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", source], cwd=folder / "tables", check=True, capture_output=True)


def test_a_baseline_lends_its_runs_and_a_small_landscape_is_a_sample(project, tmp_path):
    other = InProcess(tmp_path, project)
    options = {"baseline": "results/quick", "output": "results/more", "landscape": 20, "learners": [NETWORK]}
    outcome = other.run(env={"TASKORDER_DATA": ""}, **options)
    assert outcome.simulated == {("animals", "random", "landscape"), ("animals", "random", "joint")}
    assert "too many orders for a landscape of 20 task trainings, so it is a sample of 5" in outcome.text
    ours, theirs = (
        results.summary.set_index(["learner", "orderer"]).retained[NETWORK, "rehearsal"]
        for results in (to.load_results(tmp_path / "results/more"), project.results)
    )
    assert ours == theirs


def test_an_edit_to_a_stand_in_runs_its_orderer_again(tmp_path):
    def hashes(folder, source):
        (folder := tmp_path / folder).mkdir()
        (folder / "cheap.py").write_text(f"from sklearn.naive_bayes import {source} as Learner")
        orderers = ["rehearsal", f"rehearsal[stand_in={folder}/cheap.py:Learner]"]
        plugins = Plan(resolve({"preset": "retention", "orderers": orderers})).plugins
        return [plugins.orderers[name].hash for name in orderers]

    first, moved, edited = hashes("a", "GaussianNB"), hashes("b", "GaussianNB"), hashes("c", "BernoulliNB")
    assert (first == moved, first[0] == edited[0], first[1] == edited[1]) == (True, True, False)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"rounds": 2}, "each task is learned once, and all count. Leave 'rounds' out"),
        ({"orderers": ["best_order"], "repeats": 1}, "'repeats' of 2 or more"),
        ({"datasets": [{"name": "split_digits", "classes_per_task": 2.5}]}, "must be a whole number, sizes"),
    ],
)
def test_a_bad_config_is_named(config, message):
    with pytest.raises(to.TaskOrderError, match=message):
        resolve({"preset": "retention"} | config)


def test_order_prints_rehearsals_order_for_a_labelled_table(tmp_path):
    write_animals(tmp_path / "animals.csv")
    options = ["--target=kind", "--protocol=retention", "--learner=network[steps=10]", "--heads=class"]
    outcome = CliRunner().invoke(
        app, ["order", str(tmp_path / "animals.csv"), *options, "--classes-per-task=cat+fox,dog,eel"]
    )
    header, *rows = outcome.stdout.splitlines()
    assert (header, sorted(row.split(",")[1] for row in rows)) == ("rank,task,score", ["cat+fox", "dog", "eel"])
    assert "Left out the classes that no group lists: $z, 50% a_b" in outcome.stderr
    assert outcome.stderr.index(" > ") < outcome.stderr.index("Left out")


def test_compare_on_a_regression_with_too_few_splits_for_an_interval(tmp_path, compare_in_process):
    options = ["--task=shop", "--target=sales", "--protocol=retention", "--learners=linear[pull=1]", "--splits=2"]
    command = ["compare", str(ROOT / "examples/shops.csv"), *options, "--orderers=worst_order", f"--out={tmp_path}"]
    outcome = CliRunner().invoke(app, command)
    summary = to.load_results(tmp_path).summary
    worst = -summary.retained.iloc[-1]  # an RMSE is written without its minus
    assert re.search(f"a sample of 41 orders.* worst {worst:.2f}", outcome.stdout)
    assert list(summary.orderer) == ["random", "best_order", "worst_order"]
    assert summary.gain_low.dtype == float and summary.gain_low.isna().all()
