"""A series: the runs of one orderer on one data set that differ only in split, repeat and cell."""

import functools
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from taskorder.ella.cell import Cell
from taskorder.experiment.scenario import Scenario
from taskorder.files import Damaged, write_text
from taskorder.names import slug
from taskorder.pipeline.fingerprint import digest


@dataclass(frozen=True)
class Series:
    dataset: str
    orderer: str
    purpose: str
    seed: int
    scenario: Scenario
    cells: tuple[Cell, ...]
    """Empty if the cell is to be read from `choice`."""
    choice: str
    prepared: str
    source: str
    data_hash: str
    simulation_hash: str
    orderer_hash: str

    @functools.cached_property
    def identity(self) -> dict[str, Any]:
        """All that the numbers depend on, and nothing that only says where a file lies."""
        fields = asdict(self) | {"choice": Path(self.choice).stem}
        return json.loads(json.dumps({k: v for k, v in fields.items() if k not in ("prepared", "source")}))

    @functools.cached_property
    def folder(self) -> str:
        return f"{slug(self.dataset)}/{slug(self.orderer)}/{self.purpose}-{digest(self.identity)}"

    @property
    def inputs(self) -> list[str]:
        return [path for path in (self.prepared, self.choice) if path]

    @functools.cached_property
    def job(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_job(cls, job: dict[str, Any]) -> "Series":
        cells = tuple(Cell(**cell) for cell in job["cells"])
        return replace(cls(**job), scenario=Scenario(**job["scenario"]), cells=cells)

    def settled_cells(self) -> tuple[Cell, ...]:
        return self.cells or (read_choice(Path(self.choice)),)


def write_choice(path: Path, cell: Cell) -> None:
    write_text(path, json.dumps(asdict(cell)) + "\n")


def read_choice(path: Path) -> Cell:
    try:
        return Cell(**json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise Damaged([path]) from None
