"""A case: one learner on one data set. Each gets a panel, a sentence and a table of its own."""

from dataclasses import dataclass
from typing import Any

from taskorder.analysis.standings import LINES
from taskorder.orderers import BASELINE, YARDSTICKS
from taskorder.store.results import Results, case_title


@dataclass(frozen=True)
class Case:
    results: Results
    dataset: str
    learner: str

    @property
    def title(self) -> str:
        return case_title(self.results.provenance, self.dataset, self.learner)

    @property
    def ran(self) -> bool:
        return self.learner in self.results.provenance["datasets"].get(self.dataset, {}).get("learners", {})

    @property
    def about(self) -> dict[str, Any]:
        """What the provenance says of the data set, and of the learner on it."""
        dataset = self.results.provenance["datasets"][self.dataset]
        return dataset | dataset["learners"][self.learner]

    def rows(self, frame: str) -> Any:
        rows = getattr(self.results, frame)
        return rows[(rows.dataset == self.dataset) & (rows.learner == self.learner)]

    @property
    def baseline(self) -> Any:
        """Random's row of the summary."""
        return self.rows("summary").set_index("orderer").loc[BASELINE]

    @property
    def over_best_line(self) -> Any:
        """The row of the standings for the best reference line. The lines come before other learners there."""
        return self.rows("standings").iloc[: len(LINES)].sort_values("difference").iloc[0]

    @property
    def ranked(self) -> Any:
        """The summary's rows of the orderers that compete, from the best."""
        rows = self.rows("summary")
        return rows[rows.role == "ranked"].sort_values(
            "gain" if "gain" in rows else ["average", "difference"], ascending=False
        )


def all_cases(results: Results) -> list[Case]:
    """Those of the config, whether they ran or not."""
    provenance = results.provenance
    return [Case(results, d, learner) for d in provenance["titles"] for learner in provenance["config"]["learners"]]


def cases(results: Results) -> list[Case]:
    return [case for case in all_cases(results) if case.ran]


def roles(results: Results) -> dict[str, str]:
    """Of each orderer that ran, in the config's order."""
    found = dict(zip(results.summary.orderer, results.summary.role, strict=True))
    return {name: found[name] for name in (*results.provenance["config"]["orderers"], *YARDSTICKS) if name in found}


def run_counts(results: Results) -> str:
    repeats = results.summary.groupby("dataset", sort=False).repeats.first()
    fewer = [f"{results.provenance['titles'][name]}: {n:,}" for name, n in repeats.items() if n != repeats.max()]
    return f"Splits: {results.summary.splits.max()}; repeats of each: {repeats.max():,}" + (
        f" ({'; '.join(fewer)})" if fewer else ""
    )


def label(orderer: str, role: str) -> str:
    return f"{orderer} (peeks)" if role == "peeks" else orderer
