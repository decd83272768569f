"""Several learners in one run."""

import re

import pytest

from taskorder.core.errors import TaskOrderError
from taskorder.data.catalog import CATALOG
from taskorder.data.named.load import load_dataset
from taskorder.pipeline.plan.config import resolve
from taskorder.pipeline.plan.plan import Plan
from taskorder.store.results import COLUMNS
from tests.in_process import InProcess
from tests.support import ROOT, real
from tests.workflow import SHOPS

SUBCLASS = """
import taskorder as to

class Learner(to.ELLA):
    def __init__(self, loss, random_state):
        super().__init__(k=2, loss=loss, random_state=random_state)
"""
LEARNERS = ["ella[k=2,lam=0.01,mu=0.01,ridge=1]", "random_effects", "pulled", "two"]


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Its own learner is the example in the docs, as it stands there."""
    config = {"learners": LEARNERS, "custom_learners": {"pulled": "pulled.py", "two": "two.py"}, "splits": 5}
    config |= {"orderers": ["diversity"], "repeats": 1}
    project = InProcess(tmp_path_factory.mktemp("finished"), config=config | {"hyperparameters": "tune"})
    example = re.search(r"```python\n(# pulled.py.*?)```", (ROOT / "docs/reference/learners.md").read_text(), re.S)[1]
    assert len(example.splitlines()) <= 22
    (project.folder / "pulled.py").write_text(example)
    (project.folder / "two.py").write_text(SUBCLASS)
    project.said = project.run().text
    return project


@pytest.fixture
def project(finished, tmp_path):
    return InProcess(tmp_path, finished)


def test_each_learner_has_its_own_rows_params_and_sentence(finished):
    results, page = finished.results, (finished.folder / "results/quick/report.html").read_text()
    optional = {"grid", "spread", "comparisons"}  # they need a grid, random orders, or a rival
    for frame in COLUMNS["transfer"].keys() - optional:
        assert set(getattr(results, frame).learner) - {""} == set(LEARNERS), frame
    assert results.grid[results.grid.dataset == "shops"].learner.value_counts().to_dict() == {
        "random_effects": 6,
        "pulled": 3,
    }
    about = results.provenance["datasets"]["shops"]["learners"]
    assert [set(about[name]["cell"]) for name in LEARNERS[1:3]] == [{"nu", "tau"}, {"pull"}]
    assert sorted(re.findall(r"<summary>shops, (.*?)\. <span>", page)) == sorted(LEARNERS)
    assert not re.search(r"\bnan\b", re.sub(r'src="data:[^"]*"', "", page), re.I)
    shops = results.summary[results.summary.dataset == "shops"]
    assert (shops[["single_task", "pooled", "partly_pooled"]].nunique() == 1).all()


def test_pairs_that_do_not_fit_are_skipped_with_their_reasons(finished, project):
    summary = finished.results.summary
    assert set(summary[summary.orderer == "diversity"].learner) == {LEARNERS[0], "two"}
    assert "With pulled, each of these orderers is skipped because it needs a basis: diversity." in finished.said
    days = SHOPS | {"name": "days", "target": "day"}
    said = project.run(datasets=[SHOPS, days], learners=["pulled", "two"], orderers=["random"]).text
    assert "days: Learner 'pulled' cannot learn these tasks: it has no predict_proba." in said
    assert list(project.results.summary.learner) == ["pulled", "two", "two"]


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("pulled.py", "else 0", "else 0.0", {"pulled"}),
        ("src/taskorder/learners/builtin/random_effects/posteriors.py", "+ 1) /", "+ 2) /", {"random_effects"}),
        ("src/taskorder/numerics/lasso.py", "JITTER = 1e-10", "JITTER = 1e-9", {"ella", "two"}),
        ("src/taskorder/experiment/references.py", "exp(20)", "exp(21)", {"lines"}),
    ],
)
def test_an_edit_to_one_learner_runs_only_its_jobs(project, file, old, new, expected):
    project.edit(file, old, new)
    assert {name.partition("-")[0] for name in project.run("-n").learners} == expected


def test_a_learner_added_or_removed_leaves_the_others(project):
    assert project.run("-n", learners=LEARNERS[1:]).rules == {"gather", "figures"}
    added = project.run("-n", learners=[*LEARNERS, "pulled[pull=3]"])
    assert (len(added.learners), added.rules) == (1, {"check", "simulate", "gather", "figures"})


@pytest.mark.slow
def test_a_reference_line_a_null_control_and_a_learner_that_saves_labels(tmp_path):
    line, active, control = (
        "go_mtl[k=2]",
        "perceptron[C=1,labels=active,relations=none]",
        "perceptron[C=1,relations=none]",
    )
    config = {"datasets": [SHOPS, SHOPS | {"name": "days", "target": "day"}], "learners": [line, LEARNERS[0], active]}
    project = InProcess(tmp_path, config=config | {"orderers": ["qr"], "splits": 5, "hyperparameters": "tune"})
    outcome = project.run()
    results, page = project.results, (tmp_path / "results/quick/report.html").read_text()
    assert (
        "shops: Learner 'perceptron[C=1,relations=none]' cannot learn these tasks: it is a classifier" in outcome.text
    )
    days = results.summary[results.summary.dataset == "days"].set_index(["learner", "orderer"])
    assert list(days.loc[line].role.items()) == [("random", "line")]
    assert results.grid.learner.eq(line).sum() == 2 * 8 and f", {line}. <span>" not in page
    assert line.replace("go_mtl", "GO-MTL") in (tmp_path / "results/quick/tables/learners.md").read_text()

    assert page.count(f"<summary>days, {control}. ") == 1
    assert all(days.note[name, "qr"].startswith("Order does not matter") for name in (active, control))
    saved = 1 - days.labels[active, "random"]
    lost = days.last_performance[active, "random"] - days.last_performance[control, "random"]
    assert 0.02 < saved < 0.9
    assert (
        f"saved {saved:.1%} of the labels. Against {control}, which takes them all, its AUC differs by {lost:+.4f}"
        in page
    )
    pairs = (tmp_path / "results/quick/tables/pairs.md").read_text()
    assert "| Data set | Learner | QR |" in pairs and "GO-MTL" not in pairs
    with pytest.raises(TaskOrderError, match="'go_mtl' learns all tasks at once"):
        Plan(resolve({"learners": ["go_mtl"]})).check()


def test_a_learner_that_cannot_fit_a_shipped_set_gets_no_job_on_it():
    plan = Plan(resolve({"datasets": ["synthetic", "digit_pairs"], "learners": ["perceptron[relations=logdet]"]}))
    assert {work.group.dataset for work in plan.runs if work.group.STEP == "simulate"} == {"digit_pairs"}
    with pytest.raises(
        TaskOrderError, match=r"'synthetic': Learner 'perceptron' cannot learn these tasks: it is a classifier"
    ):
        Plan(resolve({"datasets": ["synthetic"], "learners": ["perceptron"]})).check()


@pytest.mark.parametrize("name", [name for name, entry in CATALOG.items() if not entry.holds])
def test_the_catalog_knows_each_data_sets_loss_and_shape(name):
    tasks, entry = real(name) if CATALOG[name].files else load_dataset(name), CATALOG[name]
    assert (tasks.loss, len(tasks), len(tasks.features)) == (entry.loss, *entry.shape[:2])
