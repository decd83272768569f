"""Copy what `snakemake findings` made into docs/findings.md, and two presets' results into published/."""

import re
import shutil
from pathlib import Path

MADE, PAGE = Path("results/findings"), Path("docs/findings.md")
FIGURES = [("paper", "figure1"), ("paper", "grid"), ("paper_all", "curves")]


def filled(match: re.Match[str]) -> str:
    return f"<!-- {match[1]} -->\n{(MADE / f'{match[1]}.md').read_text(encoding='utf-8')}<!-- end -->"


page = re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", filled, PAGE.read_text(encoding="utf-8"), flags=re.S)
PAGE.write_text(page, encoding="utf-8")
for preset, name in FIGURES:
    shutil.copy(f"results/{preset}/figures/{name}.png", f"docs/figures/{preset}_{name}.png")
for folder in (Path("results/paper"), Path("results/paper_all")):
    for file in (*folder.glob("*.parquet"), folder / "summary.csv", folder / "provenance.json"):
        shutil.copy(file, Path("published", folder.name))
