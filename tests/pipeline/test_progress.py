"""Work done and time left, from a plan and the files on disk."""

import threading
from types import SimpleNamespace

import pytest

from taskorder.pipeline.plan.config import resolve
from taskorder.pipeline.plan.plan import Plan
from taskorder.pipeline.runtime import progress


@pytest.fixture
def plan(tmp_path):
    config = {"datasets": ["synthetic"], "orderers": ["lookahead"], "hyperparameters": "fixed", "random_orders": 0}
    return Plan(resolve(config | {"output": str(tmp_path), "splits": 4, "repeats": 100}))


def finish(plan, work, block):
    (folder := plan.shards / work.group.folder).mkdir(parents=True, exist_ok=True)
    (folder / f"{block}.parquet").touch()


def test_the_share_weighs_each_run_and_leaves_out_what_was_done_before(plan, monkeypatch):
    clock, (lines, random, lookahead) = SimpleNamespace(monotonic=lambda: 0), plan.runs
    monkeypatch.setattr(progress, "time", clock)
    finish(plan, lines, "splits0-9_repeats0-199")
    watched = progress.Progress(plan.shards, lambda: plan.runs)
    assert watched.status() == (0, None)

    clock.monotonic = lambda: 30
    finish(plan, lookahead, "splits0-1_repeats0-99")
    finish(plan, lookahead, "splits1-1_repeats0-49")  # it holds nothing new
    cheap, dear = (progress.START_UP + 400 * work.seconds for work in (random, lookahead))
    share = dear / 2 / (cheap + dear)
    assert dear > 1.5 * cheap
    assert watched.status() == (pytest.approx(share), None)  # that time was mostly the workflow's start

    clock.monotonic = lambda: 40
    finish(plan, lookahead, "splits2-3_repeats0-99")
    assert watched.status() == pytest.approx((2 * share, 10 * (1 - 2 * share) / share))

    for work in (random, lookahead):
        finish(plan, work, "splits0-3_repeats0-99")
    assert watched.status() == (1, 0)


def test_it_reports_while_no_job_ends(plan):
    said, twice = [], threading.Event()
    watched = progress.Progress(plan.shards, lambda: plan.runs)
    with progress.reporting(lambda: said.append(watched.status()) or (said[1:] and twice.set()), 0.01):
        assert twice.wait(60)
    assert said[:2] == [(0, None)] * 2
