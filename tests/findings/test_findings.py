"""The findings: the pages against `published/`, and that against the present code."""

import itertools
import re

import numpy as np
import pytest

import taskorder as to
from findings import PAGES, PRESETS
from findings.retention import least_of
from findings.tables import write_findings
from taskorder.report.cases import cases
from taskorder.report.retention.figures import landscape
from taskorder.report.retention.tables import overview_table
from tests.in_process import InProcess
from tests.support import ROOT, raw_file
from tests.workflow import NUMBERS

pytestmark = pytest.mark.slow

PUBLISHED = ROOT / "published"
REAL = ["land_mine", "london_schools", "computer_survey"]


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    write_findings([PUBLISHED / preset for preset in PRESETS], folder := tmp_path_factory.mktemp("findings"))
    return {path.stem: path.read_text(encoding="utf-8") for path in folder.glob("*.md")}


def row(table, name):
    """The fields after `name`, which may span several columns, in the first line that has it."""
    line = next(line for line in table.splitlines() if line.startswith(f"| {name} |"))
    return [field.strip(" *") for field in line.removeprefix(f"| {name} |").strip("|").split("|")]


def figure(field):
    return float(field.split()[0])


def runs(heads):
    return to.load_results(PUBLISHED / f"retention_{heads}").matrices


def saving(preset, dataset, orderer, learner="ella"):
    """The average saving, written out plainly."""
    curves = to.load_results(PUBLISHED / preset).curves
    means = (
        curves[(curves.dataset == dataset) & (curves.learner == learner)]
        .groupby(["orderer", "step"])
        .performance.mean()
    )
    random, own = means["random"].to_numpy(), means[orderer].to_numpy()

    def needed(curve, level):
        last = max((step for step, score in enumerate(curve, 1) if score < level), default=0)
        if last in (0, len(curve)):
            return last + 1
        return last + (level - curve[last - 1]) / (curve[last] - curve[last - 1])

    levels = random.min() + np.arange(1, 20) / 20 * (random[-1] - random.min())
    return np.mean([100 * (1 - needed(own, level) / needed(random, level)) for level in levels])


def test_the_pages_hold_the_tables_that_the_published_results_give(tables):
    pages = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert dict(re.findall(r"<!-- (\w+) -->\n(.*?)<!-- end -->", pages, re.S)) == tables


@pytest.mark.parametrize(
    ("reading", "preset", "swapped"),
    [
        ("Our reading", "paper", {}),
        ("Minimal-loss over all tasks", "paper_all", {"minimal_loss": "minimal_loss_pool"}),
        ("qr[classes=5]", "paper_variants", {"qr": "qr[classes=5]"}),
        ("The paper's mu and lambda", "paper_penalties", {}),
        ("3 rounds", "paper_rounds", {}),
        ("Tuned on the mean over the curve", "paper_first_rule", {}),
    ],
)
def test_each_reading_shows_the_savings_of_its_own_runs(tables, reading, preset, swapped):
    orderers = [swapped.get(name, name) for name in ("qr", "minimal_loss", "infomax", "diversity")]
    shown = [float(value) for value in row(tables["reading_savings"], reading)[-1].split(" / ")]
    assert shown == pytest.approx([saving(preset, "computer_survey", name) for name in orderers], abs=0.5)
    summary = to.load_results(PUBLISHED / preset).summary
    assert row(tables["readings"], reading)[0] == f"{summary.splits.min()} x {summary.repeats.min():,}"


def test_a_claim_counts_the_intervals_that_are_shown(tables):
    rows = [
        row(tables["comparisons"], f"{name} over Random") for name in ("QR", "Minimal-loss", "InfoMax", "Diversity")
    ]
    low, high = np.array([re.search(r"\[(.*), (.*)\]", field).groups() for fields in rows for field in fields], float).T
    evidence = row(tables["claims"], "QR, Minimal-loss, InfoMax and Diversity all beat Random")[1]
    assert list(map(int, re.findall(r"\d+", evidence))) == [(low > 0).sum(), (high < 0).sum(), (low * high < 0).sum()]


def test_a_lead_is_the_difference_of_two_savings(tables):
    lead = saving("paper", "london_schools", "lookahead") - saving("paper", "london_schools", "qr")
    repeats, _, shown, *_ = row(tables["lookahead"], "Points above qr")
    assert (repeats, figure(shown)) == ("1,000", pytest.approx(lead, abs=0.5))


def test_a_saving_on_tables_is_against_the_learners_own_curve(tables):
    shown = figure(row(tables["table_savings"], "random_effects | lookahead")[3])
    assert shown == pytest.approx(saving("tables", "Exam", "lookahead", "random_effects"), abs=0.5)


def test_the_gains_on_tables_are_differences_of_last_steps(tables):
    curves = to.load_results(PUBLISHED / "tables").curves.query("dataset == 'computer_survey' and orderer == 'random'")
    last = curves[curves.step == curves.step.max()]
    ella, effects = last.groupby("learner").performance.mean()[["ella", "random_effects"]]
    line = last[["single_task", "pooled", "partly_pooled"]].mean().max()
    shown = [figure(field) for field in row(tables["table_scores"], "Computer Survey (RMSE)")[-3:]]
    assert shown == pytest.approx([ella - line, effects - line, effects - ella], abs=0.001)


def test_a_verdict_on_any_learner_counts_intervals(tables):
    summary = to.load_results(PUBLISHED / "learners").summary.query("orderer == 'qr'")
    ella = summary[summary.learner.str.startswith("ella")]
    counts = [str((ella.average_low > 0).sum()), str((ella.average_high < 0).sum())]
    assert row(tables["any_learner"], "qr")[:2] == counts


@pytest.mark.parametrize("draws", [1, 3, 7])
def test_the_least_of_some_draws_is_the_mean_over_all_ways_to_draw(draws):
    scores = np.random.default_rng(draws).integers(5, size=7) / 4
    assert least_of(draws, scores) == pytest.approx(
        np.mean([min(own) for own in itertools.combinations(scores, draws)])
    )


def test_three_orders_are_drawn_from_the_landscape(tables):
    case = "dataset == 'split_digits' and learner == 'network'"
    orders = to.load_results(PUBLISHED / "retention_shared").landscape.query(case)
    scores = 100 * np.stack([own for _, own in orders.groupby(["split", "repeat"]).retained])
    rng = np.random.default_rng(0)
    three = np.mean([rng.permuted(scores, axis=1)[:, :3].min(axis=1) for _ in range(2000)])
    worst = 100 * runs("shared").query(f"{case} and orderer == 'worst_order'").retained.mean()
    shown = [figure(field) for field in row(tables["three_orders"], "shared | fine-tuning")[:4]]
    drops = np.array([three, scores.min(axis=1).mean(), worst]) - scores.mean()
    assert shown == pytest.approx([*drops, three - worst], abs=0.1)


@pytest.mark.parametrize(("column", "heads"), list(enumerate(["shared", "task", "class"])))
def test_each_kind_of_head_shows_its_own_runs(tables, column, heads):
    results = to.load_results(PUBLISHED / f"retention_{heads}")
    assert results.provenance["config"]["heads"] == heads
    mean = 100 * results.landscape.groupby(["dataset", "learner"]).retained.mean()
    gains = 100 * runs(heads).query("orderer == 'max_path'").groupby(["dataset", "learner"]).retained.mean() - mean
    shown = [row(tables["heads"], "ewc")[column], row(tables["head_to_head"], "max_path")[1 + column]]
    shown.append(row(tables[f"gains_{heads}"], "max_path")[0])
    expected = [mean["split_digits", "network[method=ewc]"], gains.mean(), gains["split_digits", "network"]]
    assert list(map(figure, shown)) == pytest.approx(expected, abs=0.051)


@pytest.mark.parametrize("heads", ["class", "shared", "task"])
def test_the_frozen_features_show_their_own_runs(tables, heads):
    results = to.load_results(PUBLISHED / f"pretrained_{heads}")
    assert results.provenance["config"]["heads"] == heads
    case = "dataset == 'omniglot' and learner == 'linear'"
    own = results.matrices.query(case).groupby("orderer").retained
    random = 100 * np.mean([*results.landscape.query(case).retained, *own.get_group("random")])
    searched = 100 * own.mean()["rehearsal[budget=30]"]
    shown = [figure(row(tables[name], f"Omniglot | {heads}")[3]) for name in ("frozen_levels", "frozen_orders")]
    assert shown == pytest.approx([random, searched - random], abs=0.051)


def test_the_table_that_opens_a_report_sets_the_best_order_free_line_beside_each_learner():
    results = to.load_results(PUBLISHED / "pretrained_class")
    line = results.summary.query("dataset == 'banking77'").random_ridge.max()
    assert f"| **{line:.1%}** |" in overview_table(results).markdown()


def test_long_names_of_orderers_push_no_text_out_of_the_landscape():
    figure = landscape(
        [case for case in cases(to.load_results(PUBLISHED / "retention_shared")) if case.learner == "network"]
    )
    figure.draw_without_rendering()
    assert len(figure.axes) == 2
    assert all(figure.bbox_inches.padded(0.01).contains(*corner) for corner in figure.get_tightbbox().corners())


@pytest.mark.parametrize(
    ("preset", "config", "measure"),
    [
        ("paper_all", {"datasets": ["land_mine", "computer_survey"]}, "average"),
        ("tables", {"datasets": ["london_schools"]}, "average"),
        ("retention_shared", {"datasets": ["split_digits"], "learners": ["network"], "landscape": 0}, "retained"),
    ],
)
def test_the_present_code_gives_the_published_runs(tmp_path, preset, config, measure):
    files = [raw_file(name) for name in config["datasets"] if name in REAL]
    env = {"TASKORDER_DATA": str(files[0].parent)} if files else {}
    project = InProcess(tmp_path)
    project.edit(
        "src/taskorder/core/seeds.py", "import hashlib", "import hashlib, os"
    )  # so that no hash can vouch for it
    project.config = {"preset": preset, "baseline": str(PUBLISHED / preset), **config}
    project.run(NUMBERS, env=env)
    results, published = to.load_results(tmp_path / "results" / preset), to.load_results(PUBLISHED / preset)
    assert len(results.provenance["rechecked"]) >= len(results.summary)
    assert all(each["same"] for each in results.provenance["rechecked"])
    both = results.summary.query("role == 'ranked'").merge(published.summary, on=["dataset", "learner", "orderer"])
    assert len(both) == (results.summary.role == "ranked").sum() > 0
    np.testing.assert_allclose(both[f"{measure}_x"], both[f"{measure}_y"])
