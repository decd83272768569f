"""Which of the files that a user's orderer touches are noted as its inputs."""

import subprocess
import sys

import numpy as np
import pandas as pd

ORDERER = """
import os, sqlite3, tempfile
from pathlib import Path
import joblib, numpy as np, pyarrow.parquet as pq

def scores(view):
    pq.read_table(Path(__file__).parent / "data" / "in_c.parquet")
    os.listdir("parts")
    os.path.exists("override.txt")
    np.memmap("mapped".upper())
    sqlite3.connect("base".upper()).execute("select 1")
    np.memmap("changed".upper())[0] += 1
    with open("calls.log", "a") as log, tempfile.TemporaryDirectory() as folder:
        log.write("called")
        os.mkdir(Path(folder, "inner"))
        Path(folder, "inner", "x").write_text("x")
        Path(folder, "inner", "x").read_text()
    joblib.Memory("cache", verbose=0).cache(sorted)([2, 1])

def never_called():
    return "out/summary.csv"

if __name__ == "__main__":
    open("only_as_a_script.txt")
"""
JOB = """
from taskorder.pipeline.plan.inputs import changes, noted
from taskorder.pipeline.runtime.input_tracking import tracking
from taskorder.core.plugins import ORDERERS

plugin = ORDERERS.find("mine.py")
with tracking("notes", [plugin]):
    plugin.definition(None)
print(*noted("notes"), bool(changes("notes")))
"""


def test_inputs_are_noted_and_its_own_output_is_not(tmp_path):
    def job():
        return set(subprocess.check_output([sys.executable, "-c", JOB], cwd=tmp_path, text=True).split())

    for folder in ("data", "parts", "out"):
        (tmp_path / folder).mkdir()
    for name in ("BASE", "out/.results.lock", "out/summary.csv", "only_as_a_script.txt"):
        (tmp_path / name).touch()
    for name in ("MAPPED", "CHANGED"):
        np.ones(3).tofile(tmp_path / name)
    pd.DataFrame({"w": [1.0]}).to_parquet(tmp_path / "data/in_c.parquet")
    (tmp_path / "mine.py").write_text(ORDERER)
    noted = job()
    assert {name for name in noted if (tmp_path / name).exists()} == {"data/in_c.parquet", "parts", "MAPPED", "BASE"}
    assert {"override.txt", "False"} < noted
    assert "False" in job()  # with its cache there
    (tmp_path / "override.txt").touch()
    assert "True" in job()
