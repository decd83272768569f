"""Make the tables and figures of the findings from results/, and copy those results into published/."""

import re
import shutil
from pathlib import Path

from findings import PAGES, PRESETS
from findings.tables import write_findings

MADE = Path("results/findings")
FIGURES = [("paper", "figure1"), ("paper", "grid"), ("paper", "curves"), ("learners", "pairs")]


def filled(match: re.Match[str]) -> str:
    return f"<!-- {match[1]} -->\n{(MADE / f'{match[1]}.md').read_text(encoding='utf-8')}<!-- end -->"


write_findings([Path("results", preset) for preset in PRESETS], MADE)
for page in PAGES:
    text = re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", filled, page.read_text(encoding="utf-8"), flags=re.S)
    page.write_text(text, encoding="utf-8")
for preset, name in FIGURES:
    shutil.copy(f"results/{preset}/figures/{name}.png", f"docs/figures/{preset}_{name}.png")
shutil.copy(MADE / "fine_tuning.png", "docs/figures")
for preset in PRESETS:
    made, kept = Path("results", preset), Path("published", preset)
    kept.mkdir(exist_ok=True)
    for file in (*made.glob("*.parquet"), made / "summary.csv", *made.glob("*.json")):
        shutil.copy(file, kept)
