"""The page and its figures, from one small run with awkward names."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.text import Text

from taskorder.pipeline.plan.datasets import Dataset
from taskorder.report.cases import cases
from taskorder.report.names import ORDERERS
from taskorder.report.tables import Table
from taskorder.report.transfer import curves, figures, heat_maps
from taskorder.report.transfer.tables import savings_table
from tests.in_process import InProcess
from tests.report.account import TITLES, assert_one_account
from tests.support import ROOT
from tests.workflow import SHOPS

NAME = "Wolverhampton North West Retail Park #{:02}"


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    config = {
        "datasets": [SHOPS | {"name": "my shops.csv"}],
        "orderers": ["lookahead", "diversity", "infomax", "qr", "minimal_loss"],
    }
    made = InProcess(tmp_path_factory.mktemp("report"), config=config | {"splits": 10, "repeats": 10})
    shops = pd.read_csv(ROOT / "examples/shops.csv")
    shops.assign(shop=[NAME.format(int(name[-2:])) for name in shops.shop]).to_csv(
        made.folder / "shops.csv", index=False
    )
    made.run()
    return made


def test_the_answers_on_a_data_set_are_in_plain_words(project):
    page = re.sub(
        r'src="data:[^"]*"|<pre>.*</pre>', "", (project.folder / "results/quick/report.html").read_text(), flags=re.S
    )
    (found,) = project.results.verdicts
    decision = re.search('<div class="decision">.*?</div>', page, re.S)[0]
    assert (found["order"], found["sharing"]) == ("yes", "yes")
    assert all(part in decision for part in (f"{found['saving']:.0f}%", NAME.format(0)[:-2]))
    assert f"gains {found['gain']:.3f}" in page
    assert "<summary>my shops." in page
    said = float(re.search(r"an RMSE of ([\d.]+),", page)[1])
    assert said == pytest.approx(-cases(project.results)[0].random.last_performance, abs=0.01)
    assert "minus RMSE" not in page


def test_every_mark_follows_the_verdicts(project, tmp_path):
    """They are changed here, and the summary is not, so whatever goes by the summary alone is found out."""
    results = project.results
    (found,) = results.verdicts
    assert_one_account(results, tmp_path / "as run")
    unsaved = dict.fromkeys(("saving", "saving_low", "saving_high"))
    other = found | unsaved | {"orderer": "qr", "better": {"qr": 0.1}, "worse": {"lookahead": -0.1}}
    assert_one_account(replace(results, verdicts=[other]), tmp_path / "another winner")
    none = found | unsaved | {"order": "unclear", "reason": "noise", "better": {}, "worse": {}}
    assert_one_account(replace(results, verdicts=[none]), tmp_path / "no winner")


def test_a_users_orderer_opens_the_report_and_stands_out(project, tmp_path):
    def renamed(frame):
        return frame.replace({"orderer": {"diversity": "my_idea"}, "rival": {"diversity": "my_idea"}})

    results = project.results
    frames = {name: renamed(getattr(results, name)) for name in results.provenance["frames"]}
    provenance, verdicts = json.loads(
        json.dumps([results.provenance, results.verdicts]).replace("diversity", "my_idea")
    )
    results = replace(results, **frames, provenance=provenance, verdicts=verdicts)
    page = assert_one_account(results, tmp_path)
    savings = results.summary.set_index("orderer").average
    rival = savings[["lookahead", "infomax", "qr", "minimal_loss"]].idxmax()
    assert page.answers[0].startswith("my_idea ")
    assert TITLES[rival] in page.answers[0]
    (row,) = page.tables[0][1:]
    assert row[-2] == TITLES[rival]
    assert float(row[-1].split()[0]) == pytest.approx(savings["my_idea"] - savings[rival], abs=0.5)


def test_every_built_in_orderer_has_a_proper_name():
    folder = ROOT / "src/taskorder/orderers"
    built_in = {file.stem for file in folder.glob("*/*.py") if "@declare(" in file.read_text()}
    assert built_in == set(ORDERERS)


def test_a_column_that_is_empty_throughout_is_dropped():
    table = Table("", ["", "name", "none", "some"], [[["", "a", "-", ""]], [["", "b", "", "1"]]], left=2)
    assert (table.header, table.rows, table.left) == (["name", "some"], [["a", ""], ["b", "1"]], 1)


def test_the_band_is_that_of_the_paired_difference(project):
    rows = project.results.curves.pivot(index=["step", "split"], columns="orderer", values="performance")
    (case,) = cases(project.results)
    best = case.ranked.orderer.iloc[0]
    gains, below = (rows[best] - rows.random).groupby("step"), curves.curves([case]).axes[1]
    bold = max(below.lines, key=lambda line: line.get_linewidth())
    assert bold.get_ydata() == pytest.approx(gains.mean().to_numpy())
    (band,) = below.collections
    at_first = [y for x, y in band.get_paths()[0].vertices if x == 1]
    assert np.ptp(at_first) == pytest.approx(2 * 2.26 * gains.sem()[1], rel=0.2)


@pytest.mark.parametrize("draw", [curves.curves, lambda one: curves.curves(2 * one), heat_maps.picks, figures.figure1])
def test_no_text_is_cut_off(project, draw):
    figure = draw(cases(project.results))
    figure.draw_without_rendering()
    inside = figure.bbox_inches.padded(0.01)
    assert all(inside.contains(*corner) for corner in figure.get_tightbbox().corners())
    texts = {text.get_text() for text in figure.findobj(Text)}
    assert not any("…" in text for text in texts)
    assert (NAME.format(7) in texts) == (draw is heat_maps.picks)


def test_diff_rows_stand_only_under_the_papers_presets(project):
    quick = replace(project.results, summary=project.results.summary.assign(final=20.0, final_low=10.0))
    config = quick.provenance["config"] | {"preset": "paper_all"}
    paper = replace(quick, provenance=quick.provenance | {"config": config})
    assert ["Diff." in savings_table(each, "final").markdown() for each in (paper, quick)] == [True, False]


@pytest.mark.parametrize(
    ("name", "title"),
    [("a.csv", "a"), ("a b.TSV.gz", "a b"), ("v1.2", "v1.2"), ("St. Mary", "St. Mary"), (".csv", ".csv")],
)
def test_a_title_has_no_file_ending(name, title):
    assert Dataset({"name": name, "path": "x"}).title == title


def test_japanese_is_drawn_where_the_machine_has_a_font_for_it(tmp_path):
    fonts = (matplotlib.ft2font.FT2Font(path) for path in font_manager.findSystemFonts() if "CJK" in path)
    if not any(font.get_char_index(ord("店")) for font in fonts):
        pytest.skip("needs a CJK font, such as Debian's fonts-noto-cjk")
    code = f"""
import pathlib, warnings
from taskorder.report import files, fonts, style
warnings.filterwarnings("error", "Glyph")
fonts.use_fonts_for("東京の店")
files.save_figure(style.panels(["東京の店"])[0], pathlib.Path({str(tmp_path / "a")!r}))
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    without = subprocess.run([sys.executable, "-c", code.replace("fonts.use", "# ")], capture_output=True, text=True)
    assert "Glyph" in without.stderr
