"""What earlier releases stored."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import taskorder as to
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.orderers.registry import load
from taskorder.store.parquet import read_table
from taskorder.store.results import COLUMNS
from tests.in_process import InProcess
from tests.support import ELLA, ROOT
from tests.workflow import NUMBERS

FIRST, SECOND = ROOT / "tests/format1", ROOT / "tests/format2"


@pytest.mark.parametrize("folder", [FIRST / "results", FIRST / "run", FIRST / "run/curriculum", SECOND / "run"])
def test_an_earlier_folder_opens_whole(folder):
    results, stored = to.load_results(folder), json.loads((folder / "provenance.json").read_text())
    for name in stored["frames"]:
        frame, opened = pd.read_parquet(folder / f"{name}.parquet"), getattr(results, name)
        assert len(frame) or name == "grid"
        pd.testing.assert_frame_equal(opened[frame.columns], frame)
        if "curves" in stored["frames"]:
            assert set(opened.columns) == set(COLUMNS["transfer"][name])
            assert (
                list(frame.columns) == COLUMNS["transfer"][name][: frame.shape[1]]
            )  # no column has gone or moved since
    assert contains(results.provenance, stored)


def contains(whole, part):
    return all(contains(whole[key], part[key]) for key in part) if isinstance(part, dict) else whole == part


def test_format_1_gains_what_it_implied():
    results = to.load_results(FIRST / "run")
    assert list(results.summary.role) == ["baseline", "control", "ranked", "peeks"]
    about = results.provenance["datasets"]["shops"]
    assert json.loads(results.summary.cell[0]) == about["learners"]["ella"]["cell"] == about["cell"]
    assert (set(results.bands.learner), results.standings.empty) == ({"ella"}, True)


@pytest.mark.parametrize("file", [FIRST / "prepared.parquet", SECOND / "run/resources/tasks.parquet"])
def test_earlier_prepared_data_open(file):
    tasks = to.read_tasks(file)
    assert (len(tasks), tasks.features[0], tasks.loss) == (24, "price", "squared")
    assert [y for task in tasks for y in task.y] == list(pd.read_csv(ROOT / "examples/shops.csv").sales)


def test_format_1_shards_open_and_hold_the_runs_that_their_settings_give_today():
    tasks, files = to.read_tasks(FIRST / "prepared.parquet"), list(FIRST.glob("run/shards/shops/*/*/*.parquet"))
    assert len(files) == 6
    for table, about in map(read_table, files):
        series = about["series"]
        for row in table.to_pylist():
            cell, scenario = {key: row[key] for key in ELLA.defaults}, Scenario(**series["scenario"])
            where = series["seed"], series["purpose"], [row["split"]], [row["repeat"]]
            ((*_, run),) = simulate(tasks, ELLA, load(row["orderer"]), scenario, [cell], *where)
            assert list(run.order) == row["order"]
            np.testing.assert_allclose(run.curve, row["curve"])
    assert all(len(read_table(file)[0]) for file in FIRST.glob("run/shards/curriculum/*/*/*.parquet"))


def test_format_1_serves_as_a_baseline_and_its_shards_are_left_alone(tmp_path):
    old = to.load_results(FIRST / "run")
    config = {key: old.provenance["config"][key] for key in ("splits", "repeats", "backward_transfer")}
    project = InProcess(tmp_path, config=config | {"orderers": ["lookahead"], "hyperparameters": "tune"})
    shutil.copytree(FIRST / "run", tmp_path / "results/quick")
    outcome = project.run(NUMBERS, baseline=str(FIRST / "run"))
    assert not {"sweep", "choose"} & outcome.rules
    columns = ["k", "ridge", "mu", "lam"]  # its curves were scaled on the held-out tasks too
    new, stored = (each.summary.set_index("orderer").loc["lookahead", columns] for each in (project.results, old))
    assert list(new) == pytest.approx(list(stored))
    for shard in FIRST.glob("run/shards/**/*.parquet"):
        assert (tmp_path / "results/quick" / shard.relative_to(FIRST / "run")).read_bytes() == shard.read_bytes()


@pytest.mark.parametrize("option", ["features", "exclude", "categorical"])
def test_prepared_data_refuse_a_choice_of_columns_that_they_would_ignore(option):
    with pytest.raises(to.TaskOrderError, match=f"'{option}' is for a table"):
        to.read_tasks(FIRST / "prepared.parquet", **{option: ["price"]})
