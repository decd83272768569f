"""How scores are written for a reader: accuracy in percent, and the RMSE without its minus."""

from dataclasses import dataclass

from taskorder.core.metrics import Metric, metric_named
from taskorder.report.cases import CaseResults
from taskorder.report.tables import bracketed, decimals, number, ranged


@dataclass(frozen=True)
class Units:
    """A change is above 0 where it is for the better, whichever way the score runs."""

    metric: Metric
    size: float
    """A typical score, which decides the decimals."""

    @classmethod
    def of(cls, case: CaseResults) -> "Units":
        """They are the same for all learners on a data set."""
        rows = case.results.summary[case.results.summary.dataset == case.dataset]
        sizes = rows.get("retained", rows.get("last_performance")).abs()
        return cls(metric_named(case.about["metric"]), min(sizes[sizes > 0], default=0))

    @property
    def name(self) -> str:
        return self.metric.label

    @property
    def with_article(self) -> str:
        return f"{self.metric.article} {self.name}"

    @property
    def in_percent(self) -> bool:
        return self.metric.in_percent

    @property
    def heading(self) -> str:
        return f"{self.name} in percent" if self.in_percent else self.name

    @property
    def gained(self) -> str:
        """What a change is called."""
        change = f"{self.name} saved" if self.metric.lower_is_better else f"{self.name} gained"
        return f"points of {change}" if self.in_percent else change

    @property
    def scale(self) -> float:
        return 100 if self.in_percent else 1

    @property
    def places(self) -> int:
        return 1 if self.in_percent else decimals(self.size, 4)

    def shown(self, score: float) -> float:
        return self.metric.sign * self.scale * score

    def text(self, score: float) -> str:
        return number(self.shown(score), f".{self.places}f")

    def phrase(self, score: float) -> str:
        """For a sentence."""
        return f"{self.text(score)}%" if self.in_percent else self.text(score)

    def change(self, change: float, sign: str = "+") -> str:
        return number(self.scale * change, f"{sign}.{self.places}f")

    def interval(self, low: float, high: float) -> str:
        """For a sentence."""
        return bracketed(self.scale * low, self.scale * high, f".{self.places}f")

    def size_of(self, change: float) -> str:
        """For a sentence, and without its sign."""
        size = self.change(abs(change), "")
        if self.in_percent:
            return f"{size} points"
        return size if self.metric.is_users else f"{size} in {self.name}"

    def at_most(self, bound: float) -> str:
        """Rounded up, so that it is never 0."""
        step = 10.0**-self.places / self.scale
        return self.size_of(step * (bound // step + 1))

    def ranged(self, change: float, low: float, high: float) -> str:
        return ranged(self.scale * change, self.scale * low, self.scale * high, f"+.{self.places}f")
