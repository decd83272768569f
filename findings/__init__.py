"""Makes the tables and figures of docs/findings/. It is no part of the installed package: run `make findings`."""

from pathlib import Path

_ROOT = Path(__file__).parent.parent
PAGES = [*sorted((_ROOT / "docs/findings").glob("*.md")), _ROOT / "published/README.md"]
"""The pages that hold the tables."""
PRESETS = [
    *("paper", "paper_all", "paper_variants", "paper_penalties"),
    *("paper_rounds", "paper_first_rule", "paper_demo_cell"),
    *("learners", "all_learned", "tables"),
    *("retention_shared", "retention_task", "retention_class"),
    *("pretrained_shared", "pretrained_task", "pretrained_class"),
]
"""Those behind the findings, in the order in which they are run."""
