"""Jobs under `--sdm conda` have only what envs/taskorder.yaml lists. Here they get a folder with links to just that."""

import json
import subprocess
import sys
from importlib.metadata import distribution

import pytest
import yaml
from packaging.requirements import Requirement

from taskorder.pipeline.steps import gather, training
from tests import in_process
from tests.support import ROOT
from tests.workflow import TINY


def listed():
    _, *packages, _, from_pip = yaml.safe_load((ROOT / "envs/taskorder.yaml").read_text())["dependencies"]
    return [package.partition("=")[0].removesuffix("-base") for package in (*packages, *from_pip["pip"])]


def link(name, site):
    """Link a distribution into `site`, with all that it requires."""
    found = distribution(name)
    tops = {file.parts[0] for file in found.files} - {"..", "__pycache__"}
    if all((site / top).exists() for top in tops):
        return
    for top in tops:
        if not (site / top).exists():
            (site / top).symlink_to(found.locate_file(top))
    for requirement in map(Requirement, found.requires or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            link(requirement.name, site)


@pytest.fixture
def job_process(tmp_path, monkeypatch):
    """Runs one job's step in a Python that sees no other package."""
    site = tmp_path / "site"
    site.mkdir()
    for name in listed():
        link(name, site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    assert subprocess.run([sys.executable, "-S", "-c", "import snakemake"], capture_output=True).returncode

    def run(step, output, job, *inputs):
        command = [sys.executable, "-SP", ROOT / "workflow/job.py", ROOT / "src/taskorder", step, output, job, *inputs]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return run


@pytest.mark.slow
def test_every_job_of_a_benchmark_runs(tmp_path, monkeypatch, job_process):
    monkeypatch.setattr(in_process.jobs, "main", job_process)
    project = in_process.InProcess(
        tmp_path, config={"orderers": ["lookahead"], "splits": 1, "datasets": TINY["datasets"][:1]}
    )
    assert {"prepare", "check", "simulate", "references", "gather", "figures"} <= project.run().rules
    assert (tmp_path / "results/quick/report.html").exists()


@pytest.mark.slow
def test_every_job_of_a_trainer_runs(user, order, monkeypatch, job_process):
    user.set(tasks=["a", "b"])
    for name, step in {"training": training, "gather": gather}.items():
        monkeypatch.setattr(step, "main", lambda output, job, _, name=name: job_process(name, output, json.dumps(job)))
    order("--budget=2")
    assert len(user.trained()) == len(user.results.matrices.order[0]) == 2
