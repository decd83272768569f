"""CSV in which users' text stays text when a spreadsheet opens it."""

import re

import pandas as pd

_FORMULA = re.compile(r"^(?=[=+\-@\t\r])(?![-+]?[\d.]+$)")


def csv_text(frame: pd.DataFrame) -> str:
    """A cell that would run as a formula gets a leading apostrophe."""
    safe = frame.map(lambda value: _FORMULA.sub("'", value) if isinstance(value, str) else value)
    return safe.to_csv(index=False, lineterminator="\n")
