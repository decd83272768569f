"""How scores are written: accuracy in percent, and minus the RMSE as it is."""

from dataclasses import dataclass
from typing import Any

from taskorder.report.cases import Case
from taskorder.report.tables import decimals, number, ranged


@dataclass(frozen=True)
class Units:
    scale: float
    places: int
    percent: str
    """What follows a score."""
    points: str
    """What follows a difference."""
    metric: str

    @classmethod
    def of(cls, case: Case) -> "Units":
        """They are the same for all learners on a data set."""
        if case.about["metric"] == "accuracy":
            return cls(100, 1, "%", " points", "accuracy, in percent")
        summary = case.results.summary
        size = summary[summary.dataset == case.dataset].retained.abs().min()
        return cls(1, decimals(size, 4), "", "", case.about["metric"])

    def text(self, value: float, sign: str = "") -> str:
        return number(self.scale * value, f"{sign}.{self.places}f")

    def gain(self, row: Any) -> str:
        """With its interval."""
        return ranged(self.scale * row.gain, self.scale * row.gain_low, self.scale * row.gain_high, f"+.{self.places}f")
