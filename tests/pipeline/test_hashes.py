"""Every module of the package that a job loads is in one of its hashes."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from taskorder.core.fingerprint import PACKAGE, code_files
from taskorder.pipeline.plan.config import resolve
from taskorder.pipeline.plan.hashes import step_modules
from taskorder.pipeline.plan.plan import Plan
from tests.support import ROOT
from tests.workflow import SHOPS, TINY

JOBS = """
import json, os, sys
import numba, pandas, pyarrow.parquet, scipy.special, sklearn.datasets  # once, for all the jobs
for line in sys.stdin:
    if not os.fork():
        from taskorder.pipeline.runtime.jobs import main
        main(*json.loads(line))
        loaded = [module.__file__ for name, module in sys.modules.items() if name.startswith("taskorder.")]
        print(json.dumps(loaded), flush=True)
        os._exit(0)
    assert os.wait()[1] == 0
"""
WRAPPER = """
import taskorder as to

class Learner(to.ELLA):
    def predict(self, X, task):
        return super().predict(X, task)
"""


@pytest.fixture
def jobs(tmp_path):
    """It runs each job that it is sent in a process of its own, which has loaded nothing of the package."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", JOBS], cwd=tmp_path, **pipes) as process:
        yield process


def test_every_module_that_a_job_loads_is_in_one_of_its_hashes(tmp_path, monkeypatch, jobs):
    """The package's own __init__ is left out: it only lists names."""

    def unhashed(step, output, job, hashed, *inputs):
        arguments = [step, output, job if isinstance(job, str) else json.dumps(job), *inputs]
        print(json.dumps(list(map(str, arguments))), file=jobs.stdin, flush=True)
        loaded = set(map(type(PACKAGE), json.loads(jobs.stdout.readline())))
        assert len(loaded) > 10
        return {file.resolve() for file in loaded} - code_files(*step_modules(step)) - hashed

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(WRAPPER)
    pd.read_csv(ROOT / "examples/shops.csv").query("shop < 'shop 05'").to_csv("shops.csv", index=False)
    config = {"datasets": [SHOPS, "synthetic"], "splits": 1, "repeats": 1}
    config |= {"learners": ["random_effects", "mine.py"], "orderers": ["random"]}
    config["curriculum"] = {"datasets": ["digits"], "updates": 2, "scorers": ["density"], "pacings": ["root"]}
    for dataset in Plan(resolve(TINY | config)).datasets:
        assert unhashed("prepare", dataset.prepared, dataset.job, code_files(*dataset.modules)) == set()

    config |= {"datasets": config["datasets"][:1], "orderers": ["curriculum[scorer=density]"]}
    plan = Plan(resolve(TINY | config))
    for work in (*plan.runs, plan.curricula[-2]):
        group, hashed = work.group, set()
        if group.STEP == "simulate":
            learner, orderer = plan.plugins.learners[group.learner], plan.plugins.orderers[group.orderer]
            own = [module.removeprefix("taskorder.") for module in learner.learner.modules]
            hashed = learner.plugin.code | code_files(*own) | orderer.plugin.code
        assert unhashed(group.STEP, *plan.shard_files([work]), group.job, hashed) == set()
    job = {"plan": plan.arguments, "key": plan.key("gather")}
    members = [*plan.plugins.learners.values(), *plan.plugins.orderers.values()]
    hashed = {file for member in members for file in member.plugin.code}
    assert unhashed("gather", plan.key_file("gather"), job, hashed, *plan.shard_files(plan.runs)) == set()
