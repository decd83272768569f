"""A trainer's jobs under Snakemake itself."""

import json
import subprocess
import sys

import psutil
import pytest

from tests.pipeline.trainer.test_strategies import FILE, of, path_of, require_right_rows, spent
from tests.pipeline.trainer.test_trainings import printed_order, stated
from tests.workflow import wait_for

NAMES = ["a b; $(touch hacked)", "../x", "{out} é, '\""]


def start(user, *arguments):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": user.folder}
    return psutil.Popen([sys.executable, "-m", "taskorder", *arguments], **options)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_a_run_that_is_killed_goes_on_where_it_stopped(user):
    user.set(tasks=NAMES)
    user.append("trouble.tmp", "if model['seed'] and model['order'][1:]: open('stuck', 'w'); os.system('sleep 600')")
    arguments = ["order", "--trainer=trainer.yaml", "--out=out", "--budget=12", "--orderer=rehearsal[budget=9]"]
    first = start(user, *arguments)
    wait_for(lambda: (user.folder / "stuck").exists() or first.poll() is not None)
    said = next(first.stderr)
    assert any("are left" in line for line in first.stderr)
    jobs = first.children(recursive=True)
    first.kill()
    first.communicate()
    wait_for(lambda: all(map(has_ended, jobs)))
    calls = [call for call in user.calls() if call["command"] == "train"]
    assert len({json.dumps([call["seed"], call["order"]]) for call in calls}) == len(calls) == 11
    assert max(call["held"] for call in calls) <= stated(said)[2]

    (user.folder / "trouble.tmp").unlink()
    printed, said = start(user, *arguments, "--cores=2").communicate()
    winner = printed_order(printed)
    assert sorted(winner) == sorted(NAMES), said
    assert user.trained() == [(1, *winner[:2]), (1, *winner)]
    assert user.checkpoints == [winner]
    assert not [path for path in user.folder.rglob("*") if path.name in ("hacked", "x") or path.suffix == ".out"]
    assert "a b; $(touch hacked)" in (user.folder / "out/report.html").read_text()


@pytest.mark.slow
def test_all_strategies_keep_to_the_budget_through_two_kills(with_rows, monkeypatch):
    """The first kill is during a merge, and the second during the last training."""
    monkeypatch.chdir(with_rows.folder)
    arguments = ["order", *FILE, "--trainer=trainer.yaml", "--out=out", "--cores=2"]
    trouble = with_rows.folder / "trouble.tmp"
    stuck = with_rows.folder / "stuck"
    for condition in ("command == 'merge'", "call.get('label') == 'reviewed'"):
        trouble.write_text(f"if {condition}: open('stuck', 'w'); os.system('sleep 600')")
        run = start(with_rows, *arguments)
        wait_for(lambda run=run: stuck.exists() or run.poll() is not None)
        jobs = run.children(recursive=True)
        run.kill()
        run.communicate()
        wait_for(lambda jobs=jobs: all(map(has_ended, jobs)))
        stuck.unlink()
    trouble.unlink()
    said = start(with_rows, *arguments).communicate()[1]
    calls = with_rows.calls()
    require_right_rows(calls)
    distinct = {json.dumps(call["path"]): call for call in of(calls, "train")}
    assert spent(distinct.values()) <= 25
    assert 1 <= len(of(calls, "train")) - len(distinct) <= 2  # those that were running
    assert path_of(said) == ["mixed*"]
    assert len(list(with_rows.folder.glob("out/trainings/checkpoints/*"))) == 2


@pytest.mark.slow
def test_the_config_names_a_trainer_and_a_fault_is_told_once(user, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    user.set(tasks=["a", "b"], resources={"threads": 2, "gpus": 1})
    user.append("trouble.tmp", "if model['order'] == ['a', 'b']: sys.exit('threads: ' + os.environ['OMP_NUM_THREADS'])")
    user.append("trouble.tmp", "\nif model['order'] == ['b', 'a']: os.kill(os.getppid(), 9); sys.exit()")
    user.append("config.yaml", "{trainer: trainer.yaml, budget: 4}")
    run = start(user, "run", "--cores=2", "--retries=2")
    said = [line for line in run.communicate()[1].splitlines() if line.startswith("taskorder: ")]
    assert run.returncode == 1
    assert stated(said[1])[:2] == [4, 8]
    assert said.count("taskorder:   threads: 2") == 1
    assert sum("task 'a' after b was stopped" in line for line in said) == 1
    assert sorted(user.trained()) == [(0, "a"), (0, "a", "b"), (0, "b"), (0, "b", "a")]


@pytest.mark.slow
def test_when_snakemake_is_killed_the_command_and_the_users_processes_end(user):
    user.append("trouble.tmp", "os.system('setsid sleep 600 & echo $! > stuck; sleep 600')")
    run = start(user, "order", "--trainer=trainer.yaml", "--out=out")
    wait_for(lambda: (user.folder / "stuck").exists() or run.poll() is not None)
    processes = run.children(recursive=True)
    run.children()[0].kill()
    assert "signal 9" in run.communicate(timeout=60)[1]
    assert all(map(has_ended, processes))


def test_a_job_ends_with_the_snakemake_that_a_user_started(user):
    user.append("trouble.tmp", "os.system('setsid sleep 600 & echo $! > stuck; sleep 600')")
    run = start(user, "run", "--cores=1", "--config", "trainer=trainer.yaml", "output=out")
    wait_for(lambda: (user.folder / "stuck").exists() or run.poll() is not None)
    processes = run.children(recursive=True)
    run.kill()
    run.communicate(timeout=60)
    wait_for(lambda: all(map(has_ended, processes)))
    assert len(processes) > 3
    assert list(user.folder.glob("out/trainings/checkpoints/*")) == []
