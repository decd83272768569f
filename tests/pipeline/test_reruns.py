"""What runs after each kind of change, by the plan. test_rules.py shows that Snakemake follows it."""

import functools
import re
import shutil
from itertools import product

import pytest

from taskorder.orderers.stepwise import diversity
from taskorder.store.parquet import read_table
from tests.in_process import InProcess
from tests.support import ROOT
from tests.workflow import NUMBERS, SHOPS

DIVERSITY = "src/taskorder/orderers/stepwise/diversity.py"
GRID = {"k": [2, 3], "ridge": [1], "penalties": [{"mu": 0.01, "lam": 0.01}]}


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Its own orderer is the example in the docs, as it stands there."""
    config = {"hyperparameters": "tune", "grid": GRID, "tuning": {"orderers": ["diversity"], "splits": 1}}
    config |= {"orderers": ["diversity", "hardest"], "custom_orderers": {"hardest": "hardest.py"}}
    project = InProcess(tmp_path_factory.mktemp("finished"), config=config)
    example = re.search(r"```python\n(# hardest.py.*?)```", (ROOT / "docs/guides/add-an-orderer.md").read_text(), re.S)[
        1
    ]
    assert len(example.splitlines()) <= 12
    (project.folder / "hardest.py").write_text(example)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return InProcess(tmp_path, finished)


def test_orderers_in_another_order_or_removed(project):
    assert project.run("-n", orderers=["hardest", "diversity"]).rules == {"gather", "figures"}
    assert project.run(NUMBERS, orderers=["hardest"]).rules == {"gather"}
    assert "diversity" not in project.numbers


def test_a_choice_of_hyperparameters_stands_until_the_user_asks(project):
    (choice,) = project.folder.glob("results/quick/shards/chosen/*.json")
    k = project.results.summary.k[0]
    choice.write_text(choice.read_text().replace(f'"k": {k}', f'"k": {5 - k}'))  # as if an older sweep chose it
    for shard in project.shards("shops/*/final-*"):
        shard.unlink()
    project.run(NUMBERS, orderers=["random"])
    assert project.results.summary.k[0] == 5 - k
    assert f"now prefers k = {k}" in project.results.provenance["notices"][0]
    assert project.run("-n", NUMBERS, tuning={"attempt": 2}).rules == {"check", "choose", "simulate", "gather"}


def test_a_users_orderer_edited_even_in_a_file_that_it_imports(project):
    before = project.numbers
    (project.folder / "sign.py").write_text("SIGN = -1\n")
    project.edit("hardest.py", "    return ", "    from sign import SIGN\n\n    return SIGN * ")
    assert project.run(NUMBERS).simulated == {("shops", "hardest", "final")}
    assert project.numbers != before
    project.edit("sign.py", "-1", "1")
    assert project.run("-n").simulated == {("shops", "hardest", "final")}


def test_an_orderer_added(project):
    outcome = project.run("-n", NUMBERS, orderers=["diversity", "hardest", "qr"])
    assert (outcome.simulated, outcome.rules) == ({("shops", "qr", "final")}, {"check", "simulate", "gather"})


def test_a_data_set_added_changed_and_removed(project):
    shutil.copy(project.folder / "shops.csv", project.folder / "more.csv")
    more = SHOPS | {"name": "more", "path": "more.csv", "cell": {"k": 2}}
    added = project.run(NUMBERS, datasets=[SHOPS, more], orderers=["random"])
    project.edit("more.csv", "weekend", "Saturday")
    assert added.learners == {"ella", "lines"}
    assert added.simulated == project.run("-n").simulated == {("more", "random", "final")}
    assert project.run("-n", NUMBERS, datasets=[SHOPS]).rules == {"gather"}


def test_a_split_added_and_removed(project):
    outcome = project.run("-n", splits=3, orderers=["random"])
    assert (
        re.findall(r"wildcards: .*block=(\S+)", outcome.text) == ["splits2-2_repeats0-1"] * 2
    )  # Random, and the lines
    assert project.run(NUMBERS, splits=1).rules == {"gather"}
    assert list(project.results.summary.splits) == [1]


def test_a_kernel_edited_runs_every_simulation(project):
    project.edit(
        "src/taskorder/numerics/evaluators.py", "return halves / 2", "return halves / 4"
    )  # inside a called kernel
    outcome = project.run("-n")
    assert len(outcome.simulated) == 4
    assert {"check", "choose"} < outcome.rules


def test_metric_or_figure_code_runs_no_simulation(project):
    project.edit("src/taskorder/report/style.py", "WIDTH = 7.2", "WIDTH = 7.0")
    assert project.run("-n").rules == {"figures"}
    project.edit("src/taskorder/analysis/savings.py", "100 * (usual", "50 * (usual")
    assert project.run("-n").rules == {"gather", "figures"}


def test_a_baseline_spares_its_orderers_and_gives_the_same_figures(project):
    shutil.copytree(project.folder / "results/quick", project.folder / "kept", ignore=shutil.ignore_patterns("shards"))
    before = project.numbers
    shutil.rmtree(project.folder / "results")
    project.edit("hardest.py", "    return ", "    return 1 * ")
    (project.folder / "kept/sample.parquet").unlink()  # the same code needs none
    outcome = project.run(NUMBERS, baseline="kept")
    assert (outcome.simulated, outcome.learners) == ({("shops", "hardest", "final")}, {"ella"})
    assert project.numbers == before


def test_a_baseline_outlives_a_refactor_but_not_a_change_of_its_numbers(tmp_path, monkeypatch):
    def runs(folder):
        shards = project.shards(f"shops/{folder}")
        return {(row["split"], row["repeat"]) for shard in shards for row in read_table(shard)[0].to_pylist()}

    def keep(name):
        shutil.move(tmp_path / "results/quick", tmp_path / name)

    project, whole = InProcess(tmp_path, config={"splits": 4, "repeats": 3}), set(product(range(4), range(3)))
    project.run(NUMBERS)
    before = project.numbers
    keep("first")
    project.edit("src/taskorder/experiment/loop.py", "waiting[waiting != task]", "np.delete(waiting, position)")
    project.run(NUMBERS, baseline="first")
    assert runs("random/*") == runs("diversity/*") == runs("references/*") == set(product(range(3), range(2)))
    assert project.numbers == before
    assert "3 of 3 checks matched" in project.results.provenance["notices"][-1]
    assert project.run(NUMBERS).rules == set()

    keep("second")  # it lends what it borrowed
    project.edit("src/taskorder/orderers/stepwise/diversity.py", "return view", "return -view")
    forward = diversity.scores
    monkeypatch.setattr(diversity, "scores", functools.wraps(forward)(lambda view: -forward(view)))
    project.edit("src/taskorder/experiment/loop.py", "np.delete(waiting, position)", "waiting[task != waiting]")
    project.run(NUMBERS, baseline="second")
    assert runs("random/*") < runs("diversity/*") == whole
    assert project.results.provenance["notices"][-1].endswith("run in full, and are of diversity.")
    mixed = project.numbers
    project.run(NUMBERS, baseline=None)
    assert project.numbers == mixed != before


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("data/prepared.py", "X[:, j] = table", "X[:, j] = 2 * table"),
        ("core/names.py", "return readers[kind](text)", "return readers[kind](text.strip())"),
    ],
)
def test_code_on_the_way_to_a_run_edited(project, file, old, new):
    project.edit(f"src/taskorder/{file}", old, new)
    assert len(project.run("-n").simulated) == 4
