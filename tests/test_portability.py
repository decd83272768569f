"""The Python API and `order`, in a process that lacks what Windows lacks."""

import os
import subprocess
import sys

import pandas as pd

from tests.support import ROOT

LIKE_WINDOWS = """
import fcntl, os, signal, sys
import filelock  # it has a lock of its own for Windows

def fsync(descriptor, mode_of=fcntl.fcntl):
    if mode_of(descriptor, 3) & os.O_ACCMODE == os.O_RDONLY:  # as a folder always is
        raise OSError(9, "Bad file descriptor")

import numba, pandas, pyarrow, sklearn.base, matplotlib.figure, typer, rich.progress  # each knows its own system
os.fsync = fsync
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
for name in ("fork", "killpg", "setsid", "getuid", "sched_getaffinity", "uname", "O_DIRECTORY"):
    delattr(os, name)
del signal.SIGKILL, signal.SIGHUP

import taskorder as to
from taskorder.cli import app

tasks = to.read_tasks("shops.csv", "shop", "sales")
advice = to.advise(tasks, "linear[pull=10]", budget=12)
assert advice.model.predict(tasks[0].X, task=tasks.names[0]).shape == (len(tasks[0]),)
common = ["order", "shops.csv", "--task=shop", "--target=sales", "--learner=linear[pull=10]"]
app([*common, "--orderer=qr", "--out=plain"], standalone_mode=False)
app([*common, "--budget=12", "--out=budget"], standalone_mode=False)
assert "rehearsal" in set(to.load_results("budget").summary.orderer)
"""


def test_no_module_or_habit_of_posix_is_needed(tmp_path):
    """Its default encoding is not UTF-8 either."""
    table = pd.read_csv(ROOT / "examples/shops.csv")
    names = dict(zip(table.shop.unique(), ["Zürich", "Łódź", "a:b", "CON"], strict=False))
    table.assign(shop=table.shop.map(names)).dropna().to_csv(tmp_path / "shops.csv", index=False)
    env = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = subprocess.run([sys.executable, "-c", LIKE_WINDOWS], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    assert set(pd.read_csv(tmp_path / "plain/order.csv").task) == set(names.values())
    assert "Łódź" in (tmp_path / "budget/report.html").read_text(encoding="utf-8")
