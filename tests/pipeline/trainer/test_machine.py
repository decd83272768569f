"""What a job gets of the machine: GPUs, a port and threads, and files that show late."""

import json
import os
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack
from itertools import combinations

import pytest
import yaml

from taskorder.pipeline.plan.config import resolve
from taskorder.pipeline.steps import training
from taskorder.pipeline.trainer.machine import gpu_slots, job_environment, users_variables, visible_gpus
from taskorder.pipeline.trainer.pending import all_pending
from taskorder.pipeline.trainer.plan import TrainerPlan
from tests.pipeline.test_cluster import commands
from tests.pipeline.trainer.test_workflow import start
from tests.support import ROOT
from tests.workflow import wait_for

HOLDS_A_PORT = """
import json, socket, time
if command == "train":
    began = time.time()
    with socket.create_server(("127.0.0.1", int(os.environ["MASTER_PORT"]))):
        time.sleep(0.5)
    print(json.dumps({"from": began, "to": time.time(), **os.environ}), file=open("jobs.log", "a"))
"""


@pytest.mark.parametrize(
    ("listed", "per_job", "expected"),
    [
        ("3, 1,GPU-8f", 1, ["3", "1", "GPU-8f"]),
        ("0,1,2,3,4", 2, ["0,1", "2,3"]),
        ("2", 4, ["2"]),
        ("0,-1,2", 1, ["0"]),
        ("", 1, []),
        (None, 1, ["0", "1"]),
    ],
)
def test_the_visible_gpus_are_shared_out(tmp_path, monkeypatch, listed, per_job, expected):
    monkeypatch.setenv("PATH", commands(tmp_path, **{"nvidia-smi": "echo 0; echo 1"})["PATH"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed or "")
    if listed is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert gpu_slots(visible_gpus(), per_job) == expected


def test_a_slot_and_a_port_are_free_again_once_their_job_ends(tmp_path):
    def claim(held):
        environment = held.enter_context(job_environment({}, ["0,1", "2,3"], tmp_path))
        assert environment["MASTER_PORT"] == environment["PET_MASTER_PORT"]
        return environment["CUDA_VISIBLE_DEVICES"], int(environment["MASTER_PORT"])

    with ExitStack() as long_job:
        first = claim(long_job)
        with ExitStack() as short_job:
            second = claim(short_job)
        with socket.create_server(("127.0.0.1", second[1])):  # as another program might
            third = claim(long_job)
    assert [first[0], second[0], third[0]] == ["0,1", "2,3", "2,3"]
    assert len({first[1], second[1], third[1]}) == 3


def test_the_users_own_threads_stand(monkeypatch):
    monkeypatch.setattr(os, "environ", {"MKL_NUM_THREADS": "3"})
    assert [users_variables(8)[name] for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS")] == ["8", "3"]
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": "2"})
    assert {name: value for name, value in users_variables(8).items() if value} == {"OMP_NUM_THREADS": "2"}


@pytest.mark.slow
def test_no_two_running_jobs_share_a_gpu_or_a_port_and_other_slots_reuse_the_trainings(with_rows, monkeypatch):
    with_rows.set(resources={"gpus": 2})
    with_rows.append("trouble.tmp", HOLDS_A_PORT)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,2,3,4,5,6,7")
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    arguments = ["order", "rows.jsonl", "--task=task", "--trainer=trainer.yaml", "--out=out"]
    printed, said = start(with_rows, *arguments, "--cores=8").communicate()
    jobs = list(map(json.loads, (with_rows.folder / "jobs.log").read_text().splitlines()))
    overlapping = [(a, b) for a, b in combinations(jobs, 2) if a["from"] < b["to"] and b["from"] < a["to"]]
    assert overlapping, said
    assert all(a[name] != b[name] for a, b in overlapping for name in ("CUDA_VISIBLE_DEVICES", "MASTER_PORT"))
    assert {job["CUDA_VISIBLE_DEVICES"] for job in jobs} == {"1,2", "3,4", "5,6"}
    assert {job["OMP_NUM_THREADS"] for job in jobs} == {"5"}
    assert not [name for name in jobs[0] if name.startswith("MALLOC")]

    with_rows.calls()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    (with_rows.folder / "out/summary.csv").unlink()
    assert start(with_rows, *arguments).communicate()[0] == printed
    assert with_rows.calls() == []


@pytest.mark.slow
def test_a_run_says_what_it_trains_and_after_an_interrupt_what_it_has_found(skilled):
    skilled.set(strategies=["mixed"])
    skilled.append("trouble.tmp", "if len(model['path']) == 3: open('stuck', 'w'); os.system('sleep 600')")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # tests that run in the background inherit an ignored one
    run = start(skilled, "order", "--trainer=trainer.yaml", "--out=out", "--cores=1")
    wait_for(lambda: (skilled.folder / "stuck").exists() or run.poll() is not None)
    log = next(line for line in run.stderr if "Log: " in line).rpartition("Log: ")[2].strip()
    for process in [run, *run.children(recursive=True)]:  # as a terminal does
        process.send_signal(signal.SIGINT)
    said = run.communicate(timeout=60)[1]
    assert log in map(str, skilled.folder.glob("out/trainings/logs/*"))
    assert f"mixed, with a validation score of {1 - 0.8**10:.4g}" in said.partition("Stopped")[2]
    assert "Traceback" not in said


@pytest.mark.parametrize("late", ["scores", "records", "checkpoints"])
def test_files_that_show_late_are_waited_for(user, monkeypatch, late):
    """After each job, one kind of its files is hidden for a while."""
    monkeypatch.chdir(user.folder)
    user.set(tasks=["a", "b"])
    plan = TrainerPlan(resolve({"trainer": "trainer.yaml", "budget": 2, "output": "out"}))
    plan.begin()
    pending = next(all_pending(plan))
    pending.hand_over(user.folder / "out/run/0")
    folder = user.folder / "out/trainings" / late
    for state in sorted(pending.file.steps, key=lambda state: pending.file.steps[state].order):
        training.main(user.folder / "out/run/0" / state, {"variables": {}, "gpu_slots": [], "latency": 30}, [])
        hidden = folder.rename(user.folder / "out/hidden")
        assert not pending.are_results_visible()
        shown = threading.Timer(0.3, hidden.rename, [folder])
        shown.start()
    shown.join()
    assert pending.are_results_visible()
    assert len(user.trained()) == 2


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ({}, set()),
        ({"gpu": 2, "slurm_partition": "a,b"}, {"--gpus=2", "--partition=a,b"}),
        ({"slurm_account": "lab"}, {"--account=lab"}),
    ],
)
def test_the_generic_profile_passes_a_trainers_resources_on(tmp_path, resources, expected):
    profile = yaml.safe_load((ROOT / "profiles/generic/config.yaml").read_text())
    given = type("Resources", (), profile["default-resources"] | resources)
    command = profile["cluster-generic-submit-cmd"].format(resources=given, threads=1)
    environment = commands(tmp_path / "bin", sbatch='echo "$@"')
    words = set(subprocess.check_output(command, shell=True, cwd=tmp_path, env=environment, text=True).split())
    assert {word for word in words if word.startswith(("--gpus", "--partition", "--account"))} == expected
    assert "--nodes=1" in words
