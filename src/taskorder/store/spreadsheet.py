"""CSV in which users' text stays text when a spreadsheet opens it."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"^(?=[=+\-@\t\r])(?![-+]?[\d.]+$)")


def csv_text(frame: "pd.DataFrame") -> str:
    """A cell that would run as a formula gets a leading apostrophe."""
    safe = frame.map(lambda value: _FORMULA.sub("'", value) if isinstance(value, str) else value)
    return safe.to_csv(index=False, lineterminator="\n")


def from_cell(cell: str) -> str:
    """The text that `csv_text` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell
