"""The paper's data sets, from their raw files."""

from pathlib import Path

from taskorder.data.tables.matlab import from_arrays, read_cells, read_variables
from taskorder.tasks import TaskSet


def read(name: str, path: Path) -> TaskSet:
    if name != "computer_survey":
        return read_cells(path)
    variables = read_variables(path)  # every respondent rated the same 20 computers
    ratings, design = variables["likeBuy"].astype(float), variables["designMarix"].astype(float)
    return from_arrays([design] * len(ratings), list(ratings), "squared", [])
