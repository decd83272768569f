"""What a trainer's page opens with."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from taskorder.pipeline.plan.plan import FIGURES
from taskorder.report.benchmark import write_report
from taskorder.report.cases import cases
from taskorder.report.few_runs.tables import strategies_table
from taskorder.report.few_runs.trainer import tasks_table
from tests.pipeline.trainer.skills import FADING
from tests.pipeline.trainer.test_strategies import FILE

pytestmark = pytest.mark.slow  # each makes several whole runs


@pytest.mark.parametrize(
    ("strategy", "favoured"),
    [("mixed", "mixed"), ("merged", "[["), ("averaged", "[["), ("reviewed", "reviewed"), ("replay", "*")],
)
def test_the_lines_on_the_page_make_the_winner_again(with_rows, order, strategy, favoured):
    with_rows.set(strategies=["sequence", strategy])
    boost = f"if command != 'score' and {favoured!r} in str(model['path']): model['skills'] = dict.fromkeys('abcd', 1)"
    with_rows.append("trouble.tmp", boost)
    said = order(*FILE, "--out=my 'results' $x", "--budget=9")[1]
    out = with_rows.folder / "my 'results' $x"
    winner = json.loads(Path(re.search("^Checkpoint: (.*)", said, re.M)[1], "model.json").read_text())
    assert favoured in str(winner["path"])
    with_rows.calls()

    (about,) = json.loads((out / "provenance.json").read_text())["datasets"].values()
    lines = about["learners"]["trainer.yaml"]["strategies"][0]["repeat"]
    subprocess.run(["sh", "-e", "-c", "\n".join(lines)], check=True, cwd="/")
    assert json.loads((out / "repeated/model/model.json").read_text()) == winner
    assert len(with_rows.calls()) == len(lines) - 3


def test_the_page_opens_with_the_model_its_tasks_and_their_harm(skilled, order):
    tasks = [*"abc", {"name": "general", "train": False}]
    skilled.set(tasks=tasks, start="we/base <b>", strategies=["mixed"])
    order("--budget=18")
    (case,) = cases(skilled.results)
    learned = 0.99 * (1 - 0.8**10)

    table = tasks_table(case)
    columns = dict(zip(table.header, zip(*table.rows, strict=True), strict=True))
    assert table.header[:3] == ["Task", "base model", "mixed"]
    assert list(map(float, columns["base model"])) == pytest.approx([0, 0, 0, 0.792, 0.198])
    assert list(map(float, columns["mixed"]))[:4] == pytest.approx([learned] * 3 + [0.792 * 0.95], abs=1e-4)

    effects = {(each["learned"], each["on"]): each["change"] for each in case.about["effects"]}
    assert len(effects) == 9
    fade = FADING["b"]
    # Task c follows b at once in two of the six orders, and after a in one.
    assert effects["c", "b"] == pytest.approx(learned * (fade - 1) * (2 + fade) / 3)

    write_report(skilled.results, list(FIGURES["retention"]), skilled.folder / "out")
    opening, _, details = (skilled.folder / "out/report.html").read_text().partition("<details>")
    opening = re.sub('src="[^"]*"', "", opening)
    assert "we/base &lt;b&gt;" in opening
    assert not [word for word in ("trainer.yaml", "rehearsal", "stand-in", "disparity") if word in opening]
    assert "rehearsal" in details


def test_the_time_of_each_strategy_is_that_of_its_own_steps(skilled, order):
    skilled.set(tasks=list("ab"), strategies=["merged"])
    order()
    trainings = len([call for call in skilled.calls() if call["command"] == "train"])
    for file in skilled.folder.glob("out/trainings/times/*.json"):
        made_by = next(name for name in json.loads(file.read_text()) if name != "score")
        file.write_text(json.dumps({made_by: {"train": 100, "merge": 10}[made_by], "score": 1}))
    order()
    (case,) = cases(skilled.results)
    assert case.about["seconds"] == {"train": 100 * trainings, "merge": 10, "score": trainings + 1}
    assert {each["name"]: each["seconds"] for each in case.about["strategies"]} == {"sequence": 200, "merged": 210}


def test_a_strategy_that_scores_0_takes_no_digits_from_the_others(skilled, order):
    skilled.set(strategies=["mixed", "merged"])
    skilled.append("trouble.tmp", "if command == 'merge': model['skills'] = {}")
    order()
    tested = {row[0]: row[4] for row in strategies_table(*cases(skilled.results)).rows}
    assert [tested["mixed"], tested["merged"]] == [f"{0.99 * (1 - 0.8**10):.4f}", "0.0000"]
