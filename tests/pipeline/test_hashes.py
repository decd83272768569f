"""Every module of the package that a job loads is in one of its hashes."""

import json
import subprocess
import sys

import pandas as pd

from taskorder.core.fingerprint import PACKAGE, code_files
from taskorder.pipeline.plan.config import resolve
from taskorder.pipeline.plan.hashes import step_modules
from taskorder.pipeline.plan.plan import Plan
from tests.support import ROOT
from tests.workflow import SHOPS, TINY

JOB = """
import json, sys
from taskorder.pipeline.runtime.jobs import main
main(*sys.argv[1:])
print(json.dumps([module.__file__ for name, module in sys.modules.items() if name.startswith("taskorder.")]))
"""
WRAPPER = """
import taskorder as to

class Learner(to.ELLA):
    def predict(self, X, task):
        return super().predict(X, task)
"""


def test_every_module_that_a_job_loads_is_in_one_of_its_hashes(tmp_path, monkeypatch):
    """The package's own __init__ is left out: it only lists names."""

    def unhashed(step, output, job, hashed, *inputs):
        command = [sys.executable, "-c", JOB, step, output, job if isinstance(job, str) else json.dumps(job), *inputs]
        loaded = set(map(type(PACKAGE), json.loads(subprocess.check_output(command))))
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
