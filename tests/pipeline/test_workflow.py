"""The whole workflow, small."""

import re
import zipfile
from pathlib import Path

import pytest
import yaml

import taskorder as to
from taskorder.pipeline.plan.config import as_written, resolve
from taskorder.pipeline.plan.plan import FIGURES, TABLES, Plan
from taskorder.store.results import FRAMES
from tests.in_process import InProcess
from tests.support import ROOT, raw_file
from tests.workflow import NUMBERS, SHOPS, TINY, Project

REAL = ["land_mine", "london_schools", "computer_survey"]


@pytest.mark.slow
def test_offline_with_no_files_the_built_in_sets_give_a_full_report(tmp_path):
    grid = {"k": [2, 3], "ridge": [1], "penalties": [{"mu": 0.01, "lam": 0.01}]}
    config = {"datasets": ["land_mine", "synthetic"], "orderers": ["lookahead", "oracle"], "splits": 10, "repeats": 1}
    config |= {"hyperparameters": "sweep", "grid": grid, "tuning": {"splits": 1}, "random_orders": 3}
    project, bare = InProcess(tmp_path, config=config | {"backward_transfer": True}), {"TASKORDER_DATA": ""}
    assert "Put landminedata.mat in resources/raw/" in project.run(env=bare).text

    page = (tmp_path / "results/quick/report.html").read_text()
    (found,) = project.results.verdicts
    assert (found["dataset"], found["order"], found["orderer"], found["beats_line"]) == (
        "synthetic",
        "yes",
        "lookahead",
        "no",
    )
    assert f">{found['saving']:.0f} [{found['saving_low']:.0f}, " in page.partition("<img")[0]
    assert page.count("data:image/svg+xml") == 5
    assert "Backward transfer" in page
    assert "landminedata.mat</a>" in page
    assert not re.search(r"\bnan\b|https?://", re.sub(r'src="data:[^"]*"|<a href="[^"]*"', "", page), re.I)
    assert "**" not in (tmp_path / "results/quick/tables/table1.md").read_text().partition("Oracle")[2]
    assert len(project.results.grid) == 6

    project.run(env=bare, random_orders=0, orderers=["random"])
    assert sorted(path.stem for path in tmp_path.glob("results/quick/figures/*.png")) == [
        "curves",
        "figure1",
        "grid",
        "picks",
    ]


@pytest.mark.slow
def test_snakemakes_own_report_under_retention_and_a_data_set_that_is_missing(tmp_path):
    config = {"datasets": ["split_digits", "split_fashion"], "protocol": "retention", "learners": ["linear"]}
    project, bare = Project(tmp_path, config=config | {"orderers": ["random"], "splits": 1}), {"TASKORDER_DATA": ""}
    InProcess(tmp_path, config=project.config).run(env=bare)
    assert "Split Fashion is not available" in project.run("--report", "report.zip", env=bare).text
    names = {Path(name).name for name in zipfile.ZipFile(tmp_path / "report.zip").namelist()}
    assert {"landscape.png", "matrices.png", "retention.tex", "variance.tex", "summary.csv"} < names
    assert "Split Fashion is not available" in project.run(env=bare, ok=False, require_all_datasets=True).text


def test_every_figure_and_table_has_a_caption():
    names = {name for kinds in (FIGURES, TABLES) for names in kinds.values() for name in names}
    assert {file.stem for file in ROOT.glob("workflow/report/*.rst")} == names | {"page", "summary", "workflow"}


@pytest.mark.slow
def test_cores_and_block_size_change_no_number(tmp_path):
    """Nor do braces in the data's path, or an output that looks like a number."""
    project = InProcess(tmp_path, config={"orderers": ["diversity_pp"], "repeats": 1})
    project.run(NUMBERS)
    parallel = Project(tmp_path, config=project.config)
    (tmp_path / "shops.csv").rename(tmp_path / "{shops}.csv")
    moved = {"datasets": [SHOPS | {"path": "{shops}.csv"}], "job_seconds": 1e-6}
    parallel.run("2026_01/summary.csv", "--config", "output=2026_01", **moved)
    assert len(list(tmp_path.glob("2026_01/shards/shops/random/*/*.parquet"))) == 2
    small = to.load_results(tmp_path / "2026_01")
    for frame in set(FRAMES) - {"timing"}:
        assert getattr(small, frame).equals(getattr(project.results, frame))


@pytest.fixture(scope="session")
def real_project(tmp_path_factory):
    list(map(raw_file, REAL))
    return InProcess(tmp_path_factory.mktemp("real"))


def test_all_scenarios_at_once_on_the_real_data_sets(real_project):
    project, scenario = real_project, {"rounds": 2, "batch": 4, "targeted": True}
    project.config = TINY | scenario | {"datasets": REAL, "orderers": ["targeted_infomax"], "repeats": 1}
    project.run(NUMBERS, cell={"k": 2, "mu": "e^-12", "lam": "e^-10"})
    curves = project.results.curves
    assert list(curves.dataset.unique()) == REAL
    assert curves[curves.dataset == "land_mine"].step.max() == 30
    assert curves[["performance", "single_task", "pooled", "partly_pooled"]].notna().all(axis=None)


def test_with_the_papers_mu_on_land_mine_the_user_is_told_that_every_code_is_zero(real_project):
    project = real_project
    project.config = TINY | {"datasets": ["land_mine"], "cell": {"k": 2, "ridge": "e^-5", "mu": 1}}
    assert "Land Mine: Every code is zero" in project.run().text
    table = (project.folder / "results/quick/tables/table1.md").read_text()
    assert "Every code is zero" in table
    assert "0.0" not in table


@pytest.mark.slow
def test_curricula_over_examples(tmp_path):
    settings = {"scorers": ["self_paced[weighting=linear]"], "pacings": ["one_pass"], "noise": [0.2], "updates": 20}
    project = Project(tmp_path, config={"curriculum": settings | {"models": 2, "epochs": 2}})
    assert project.run("curriculum").rules == {"train", "curriculum"}
    results = to.load_results(tmp_path / "results/quick/curriculum")
    assert len(results.runs) == 2 * 4  # two seeds of the curriculum and its three controls
    assert set(results.intrinsic.measure) == {"agreement", "tau", "shallow", "units"}
    assert "Land Mine.</b> Not available" in (tmp_path / "results/quick/curriculum/report.html").read_text()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"split": 3}, "Unknown config key 'split'. Valid: .*splits"),
        ({"tuning": {"repeat": 3}}, "'tuning.repeat'. Valid: orderers, splits, repeats"),
        ({"splits": "many"}, "'splits': 'many' is not of type 'integer'"),
        (
            {"preset": "fast"},
            "Valid: quick, compare, trainer, retention, retention_shared, retention_task, retention_class",
        ),
        ({"orderers": ["infomx"]}, "Unknown orderer 'infomx'. Valid: .*infomax"),
        ({"learners": ["ela"]}, "Unknown learner 'ela'. Valid: ella, go_mtl, joint_ridge"),
        ({"learners": ["ella[k=0]"]}, "k must be"),
        ({"learners": ["sklearn.linear_model:SGDRegressor[alfa=1]"]}, "Valid: loss, penalty, alpha"),
        ({"custom_learners": {"ella": "mine.py"}}, "name of a built-in learner"),
        ({"custom_orderers": {"rehearsal": "mine.py"}, "orderers": ["rehearsal"]}, "name of a built-in orderer"),
        ({"datasets": [{"name": "split_digits", "path": "mine.csv"}]}, "Give yours another"),
        ({"tuning": {"measure": "best"}}, "'best' is not one of"),
        ({"orderers": ["targeted_infomax"]}, "needs a target"),
        ({"datasets": ["landmine"]}, "Valid: .*land_mine"),
        ({"datasets": [{"name": "land_mine", "path": "mine.csv"}]}, "Give yours another"),
        ({"datasets": ["synthetic", "synthetic"]}, "listed 2 times"),
        ({"curriculum": {"pacings": ["rot"]}}, "Unknown pacing 'rot'. Valid: .*root"),
        ({"curriculum": {"datasets": ["land_mien"]}}, "'land_mien'. Valid: digits"),
        ({"orderers": ["curriculum[scorer=densty]"]}, "Unknown scorer 'densty'"),
        ({"orderers": ["curriculum[pacing=linear,p=3]"]}, "Unknown parameter of linear, 'p'"),
        ({"baseline": "results/../results/quick"}, "would replace their baseline"),
        ({"baseline": "nowhere"}, "not a finished result folder"),
    ],
)
def test_a_bad_config_names_what_is_valid(config, message):
    with pytest.raises(to.TaskOrderError, match=message):
        Plan(resolve(config)).check()


def test_values_from_the_command_line_take_their_types():
    config = resolve({"preset": "paper", "tuning": {"splits": "2"}, "orderers": "qr[b=1, a=2],qr", "batch": "null"})
    assert (config["tuning"]["splits"], config["repeats"], config["batch"]) == (2, 1000, None)
    assert config["orderers"] == ["random", "qr[a=2,b=1]", "qr"]


def test_text_that_looks_like_a_number_stays_as_it_was_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "shards: 2026-01-02\nsplits: 1_0\ndatasets: [{name: 007, path: 1.50, features: [010, 2]}]"
    expected = ("2026-01-02", 10, [{"name": "007", "path": "1.50", "features": ["010", "2"]}])
    (file := tmp_path / "mine.yaml").write_text(text)
    from_option = resolve(yaml.safe_load(text), as_written([file], []))
    file.rename("config.yaml")
    for config in (from_option, resolve({})):
        assert (config["shards"], config["splits"], config["datasets"]) == expected


def test_no_table_of_pairs_is_planned_if_no_orderer_fits_any_learner():
    config = {"datasets": ["synthetic"], "learners": ["linear", "random_effects"]}
    planned = ["pairs" in Plan(resolve(config | {"orderers": [name]})).tables for name in ("infomax", "qr")]
    assert planned == [False, True]


def test_a_clones_config_holds_defaults_even_if_the_package_is_installed_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text((ROOT / "config.yaml").read_text().replace("seed: 0", "seed: 7"))
    (tmp_path / "src/taskorder").mkdir(parents=True)
    (tmp_path / "src/taskorder/cli.py").touch()
    config = resolve({"preset": "paper"})
    assert (config["splits"], config["repeats"], config["seed"]) == (20, 1000, 7)
