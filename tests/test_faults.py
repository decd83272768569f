"""Each fault gives a clear message, and the next run recovers without redoing finished work."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.workflow import NUMBERS, SHOPS, Project

FAULTY = """
import errno, os, signal

def full(descriptor):
    raise OSError(errno.ENOSPC, "full")

def scores(view):
    if os.environ.get("FAULT") == "kill":
        os.killpg(0, signal.SIGKILL)  # Snakemake and its jobs: the test gave them a group of their own
    if os.environ.get("FAULT") == "disk":
        os.fsync = full
    return view.candidates * float("nan" if os.environ.get("FAULT") == "nan" else 1)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"))
    project.run(NUMBERS)
    return project


@pytest.fixture
def project(finished, tmp_path):
    return Project(tmp_path, finished)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("kill", ""), ("disk", "No space left on device. Free some space"), ("nan", "Orderer 'faulty', at step 1")],
)
def test_a_job_that_is_killed_or_fails(project, fault, message):
    (project.folder / "faulty.py").write_text(FAULTY)
    config = {"orderers": ["diversity", "faulty"], "custom_orderers": {"faulty": "faulty.py"}}
    assert message in project.run(NUMBERS, ok=False, env={"FAULT": fault}, **config).text
    assert project.shards("shops/faulty/*") == []
    assert project.run(NUMBERS, *["-n"] * (fault == "nan")).simulated == {("shops", "faulty", "final")}


def test_truncated_and_foreign_shards(project):
    before, (random,), (diversity,) = project.numbers, *map(project.shards, ("shops/random/*", "shops/diversity/*"))
    shutil.copy(random, diversity)
    random.write_bytes(random.read_bytes()[:-100])
    (project.folder / NUMBERS).unlink()
    assert "(and 1 more) is cut short, damaged or stale. It has been removed" in project.run(NUMBERS, ok=False).text
    outcome = project.run(NUMBERS)
    assert (len(outcome.simulated), outcome.rules) == (2, {"simulate", "gather"})
    assert project.numbers == before


def test_a_singular_step_names_its_data_set_and_settings(project):
    cell = {"k": 4, "ridge": 1e-300, "mu": 0, "lam": 1e-300}  # the one-hot columns add up to the bias
    text = project.run(NUMBERS, ok=False, orderers=["random"], datasets=[SHOPS | {"cell": cell}], scale=False).text
    assert "Data set 'shops'" in text
    assert "singular or non-finite" in text
    assert "k = 4, ridge = 1e-300" in text


def test_a_read_only_install_puts_the_kernel_cache_elsewhere(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "src/taskorder/__pycache__"
    blocked.touch()  # a file in the folder's place stops root too, as permissions would not
    code = "import numpy; from taskorder.learners.ella.basis import _shifted; print(_shifted(numpy.eye(2), 1.0).sum())"
    for home in (tmp_path / "home", blocked):
        env = {"PYTHONPATH": str(tmp_path / "src"), "HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
        assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "4.0\n"
    assert list((tmp_path / "home").glob("**/_shifted-*"))


def test_the_slurm_script_leaves_a_foreign_configuration_alone(tmp_path):
    (conf := tmp_path / "slurm.conf").write_text("ClusterName=theirs\n")
    env = os.environ | {"SLURM_TEST_CONF": str(conf)}
    done = subprocess.run([ROOT / "scripts/slurm-test.sh"], env=env, capture_output=True, text=True)
    assert (done.returncode, conf.read_text()) == (1, "ClusterName=theirs\n")
    assert "left alone" in done.stderr
