"""The findings on the paper: the pages against `published/`, and that against the present code."""

import re

import numpy as np
import pytest

import taskorder as to
from taskorder.studies import PRESETS
from taskorder.studies.findings import write_findings
from tests.support import ROOT, raw_file
from tests.workflow import Project

PUBLISHED = ROOT / "published"
REAL = ["land_mine", "london_schools", "computer_survey"]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    write_findings([PUBLISHED / preset for preset in PRESETS], folder := tmp_path_factory.mktemp("findings"))
    return {path.stem: path.read_text(encoding="utf-8") for path in folder.glob("*.md")}


def row(table, name):
    (line,) = (line for line in table.splitlines() if line.startswith(f"| {name} |"))
    return [field.strip() for field in line.strip("|").split("|")][1:]


def saving(preset, dataset, orderer):
    """The average saving, written out plainly."""
    curves = to.load_results(PUBLISHED / preset).curves
    means = curves[curves.dataset == dataset].groupby(["orderer", "step"]).performance.mean()
    random, own = means["random"].to_numpy(), means[orderer].to_numpy()

    def needed(curve, level):
        last = max((step for step, score in enumerate(curve, 1) if score < level), default=0)
        if last in (0, len(curve)):
            return last + 1
        return last + (level - curve[last - 1]) / (curve[last] - curve[last - 1])

    levels = random.min() + np.arange(1, 20) / 20 * (random[-1] - random.min())
    return np.mean([100 * (1 - needed(own, level) / needed(random, level)) for level in levels])


def test_the_pages_hold_the_tables_that_the_published_results_give(tables):
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs/findings").glob("*.md"))
    assert dict(re.findall(r"<!-- (\w+) -->\n(.*?)<!-- end -->", pages, re.S)) == tables


@pytest.mark.parametrize(
    ("reading", "preset", "swapped"),
    [
        ("Our reading", "paper", {}),
        ("Minimal-loss over all tasks", "paper_all", {"minimal_loss": "minimal_loss_pool"}),
        ("qr[classes=5]", "paper_variants", {"qr": "qr[classes=5]"}),
        ("The paper's mu and lambda", "paper_penalties", {}),
        ("3 rounds", "paper_rounds", {}),
        ("The cells of release 0.1.0's rule", "paper_first_rule", {}),
    ],
)
def test_each_reading_shows_the_savings_of_its_own_runs(tables, reading, preset, swapped):
    orderers = [swapped.get(name, name) for name in ("qr", "minimal_loss", "infomax", "diversity")]
    shown = [float(value) for value in row(tables["reading_savings"], reading)[-1].split(" / ")]
    assert shown == pytest.approx([saving(preset, "computer_survey", name) for name in orderers], abs=0.5)
    summary = to.load_results(PUBLISHED / preset).summary
    assert row(tables["readings"], reading)[0] == f"{summary.splits.min()} x {summary.repeats.min():,}"


def test_a_claim_counts_the_intervals_that_are_shown(tables):
    rows = [row(tables["comparisons"], f"{name} - random") for name in ("qr", "minimal_loss", "infomax", "diversity")]
    low, high = np.array([re.search(r"\[(.*), (.*)\]", field).groups() for fields in rows for field in fields], float).T
    counts = f"({(low > 0).sum()} for, {(high < 0).sum()} against, of 12)"
    assert row(tables["claims"], "All four orderers beat Random everywhere")[0].endswith(counts)


def test_a_lead_is_the_difference_of_two_savings(tables):
    lead = saving("paper", "london_schools", "lookahead") - saving("paper", "london_schools", "qr")
    repeats, _, shown, *_ = row(tables["lookahead"], "Points above qr")
    assert (repeats, float(shown.split()[0])) == ("1,000", pytest.approx(lead, abs=0.5))


def test_the_present_code_gives_the_published_runs(tmp_path):
    for name in REAL:
        raw_file(name)
    project, published = Project(tmp_path), to.load_results(PUBLISHED / "paper_all")
    project.edit("src/taskorder/seeds.py", "import hashlib", "import hashlib, os")  # so that no hash can vouch for it
    project.config = {"preset": "paper_all", "datasets": REAL, "baseline": str(PUBLISHED / "paper_all")}
    project.run("results/paper_all/summary.csv", env={"TASKORDER_DATA": str(raw_file("land_mine").parent)})
    results = to.load_results(tmp_path / "results/paper_all")
    assert [each["same"] for each in results.provenance["rechecked"]] == [True] * (len(published.summary) + len(REAL))
    np.testing.assert_allclose(results.summary.average, published.summary.average)
