"""Copy what `snakemake findings` made into docs/findings.md, and the paper preset's results into published/."""

import re
import shutil
from pathlib import Path

MADE, PAPER, PAGE = Path("results/findings"), Path("results/paper"), Path("docs/findings.md")


def filled(match: re.Match[str]) -> str:
    return f"<!-- {match[1]} -->\n{(MADE / f'{match[1]}.md').read_text(encoding='utf-8')}<!-- end -->"


page = re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", filled, PAGE.read_text(encoding="utf-8"), flags=re.S)
PAGE.write_text(page, encoding="utf-8")
for name in ("figure1", "curves", "grid"):
    shutil.copy(PAPER / f"figures/{name}.png", "docs/figures")
for file in (*PAPER.glob("*.parquet"), PAPER / "summary.csv", PAPER / "provenance.json"):
    shutil.copy(file, "published/paper")
