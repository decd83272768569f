"""Our figures beside those of Pang et al. (2014), and the verdict on each of their claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from taskorder.analysis import paper
from taskorder.analysis.claims import Claim, Comparison, Support, comparisons, overall, sampled
from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.experiment.scenario import Scenario
from taskorder.report.cases import CaseResults, cases, run_counts
from taskorder.report.names import orderer_title
from taskorder.report.phrases import listing
from taskorder.report.tables import Table, number, ranged
from taskorder.report.transfer.standing import saving_text
from taskorder.store.results import Results

CLAIMS = {
    Claim.RANDOM: "QR, Minimal-loss, InfoMax and Diversity all beat Random",
    Claim.OLDER: "QR and Minimal-loss both beat InfoMax and Diversity",
    Claim.WINNER: "Of QR and Minimal-loss, the same one wins as in the paper",
    Claim.MARGIN: "QR or Minimal-loss leads by the published margin",
}
TOO_SMALL = "undecided: too few runs"

_TABLES = {"average": "Table 1", "final": "Table 2"}
_PROTOCOL = ("held_out", "rounds", "batch", "targeted")


def is_reproduction(results: Results) -> bool:
    provenance = results.provenance
    datasets = set(provenance["titles"]) - set(provenance["missing"])
    return paper.is_reproduced(datasets, provenance["config"]["learners"], provenance["config"]["orderers"])


@dataclass(frozen=True)
class Reproduction:
    results: Results
    cases: list[CaseResults]
    """Those of the paper's learner and data sets in which a saving can be measured."""
    by_table: dict[str, list[Comparison]]
    """The comparisons under each of the paper's two measures. Both lists are empty if there is no case."""

    @classmethod
    def of(cls, results: Results) -> Self:
        samples = sampled(results.curves[results.curves.learner == paper.LEARNER])
        splits = int(results.summary.splits.min())
        measured = samples.get("average", {})
        return cls(
            results,
            [case for case in cases(results) if case.learner == paper.LEARNER and case.dataset in measured],
            {table: list(comparisons(samples[table], splits, table)) if samples else [] for table in _TABLES},
        )

    @property
    def claims(self) -> list[tuple[str, list[Comparison]]]:
        """Each claim, with the comparisons behind it. Only the margin is a claim about both tables."""
        claims = [(CLAIMS[claim], self._behind(claim, "average")) for claim in Claim if claim != Claim.MARGIN]
        for table, name in _TABLES.items():
            claims.append((f"{CLAIMS[Claim.MARGIN]} ({name})", self._behind(Claim.MARGIN, table)))
        return claims

    @property
    def sentence(self) -> str:
        verdicts = [overall(found) for _, found in self.claims]
        whose = f"the {len(verdicts)} claims of {paper.SHORT_REFERENCE}"
        if not self.cases:
            return f"This run cannot judge {whose}, since Random's curve does not clearly rise."
        if set(verdicts) == {Support.UNDECIDED}:
            more = "repeats" if self.results.summary.splits.min() >= FEWEST_FOR_A_VERDICT else "splits"
            return f"This run is too small to judge {whose}. Run more {more}."
        if len(set(verdicts)) == 1:
            return f"All {whose.removeprefix('the ')} are {verdicts[0]} here, under our reading of their method."
        counts = [f"{verdicts.count(each)} {each}" for each in Support if each in verdicts]
        return f"Of {whose}, this run finds {listing(counts)}, under our reading of their method."

    def claims_table(self) -> Table:
        rows = []
        for claim, found in self.claims:
            verdict = overall(found).value
            if verdict == Support.UNDECIDED:
                verdict = TOO_SMALL if found else "undecided: no saving"
            rows.append([claim, verdict, _evidence(found)])
        notes = []
        if self.cases:
            notes.append(
                f"The paper, {paper.TITLE}, proposes QR and Minimal-loss. Its claims are judged by its own measure, "
                f"tasks saved, on {listing(self._titles)}. One clear comparison against a claim contradicts it."
            )
        config = self.results.provenance["config"]
        others = [f"{key} = {config[key]}" for key in _PROTOCOL if config[key] != getattr(Scenario(), key)]
        if others:
            notes.append(f"This run departs from our usual reading of the paper's protocol: {', '.join(others)}.")
        return Table(f"The claims of {paper.SHORT_REFERENCE}.", ["Claim", "Verdict", "Evidence"], [rows], notes, left=3)

    def published_table(self) -> Table:
        groups = []
        for case, title in zip(self.cases, self._titles, strict=True):
            rows: list[list[str]] = []
            for orderer in paper.ORDERERS:
                row = ["" if rows else title, orderer_title(orderer)]
                for table in _TABLES:
                    row.append(saving_text(case.row_of(orderer), table))
                    row.append(number(paper.PUBLISHED[table][case.dataset][orderer]))
                rows.append(row)
            groups.append(rows)
        header = ["Data set", "Orderer"]
        for table in _TABLES.values():
            header += [f"{table}, ours", f"{table}, published"]
        caption = f"Tasks saved in percent, beside the figures that {paper.SHORT_REFERENCE} published."
        note = (
            "Their Table 1 is the average over all levels of the score, and their Table 2 is for the highest level. "
            f"Brackets hold 95% intervals. {run_counts(self.results)}."
        )
        return Table(caption, header, groups, [note], left=2)

    def comparisons_table(self) -> Table:
        cells: dict[str, list[str]] = {}
        for each in self.by_table["average"]:
            if each.claim in (Claim.RANDOM, Claim.OLDER):
                cells.setdefault(_pair(each), []).append(_difference(each))
        winners = []
        for column, each in enumerate(self._behind(Claim.WINNER, "average")):
            row = [""] * len(self.cases)
            row[column] = _difference(each)
            winners.append([_pair(each), *row])
        rows = [[pair, *differences] for pair, differences in cells.items()]
        note = (
            "Differences in tasks saved, in points. The paper claims that each is above 0. The intervals are widened "
            "for the number of comparisons."
        )
        return Table("The comparisons behind the claims.", ["Comparison", *self._titles], [rows, winners], [note])

    @property
    def _titles(self) -> list[str]:
        return [self.results.provenance["titles"][case.dataset] for case in self.cases]

    def _behind(self, claim: Claim, table: str) -> list[Comparison]:
        return [each for each in self.by_table[table] if each.claim == claim]


def _pair(comparison: Comparison) -> str:
    return f"{orderer_title(comparison.orderer)} over {orderer_title(comparison.rival)}"


def _difference(comparison: Comparison) -> str:
    return ranged(comparison.difference, comparison.low, comparison.high, "+.0f")


def _evidence(found: Sequence[Comparison]) -> str:
    if not found:
        return ""
    if found[0].claim == Claim.MARGIN:
        return f"ours minus theirs: {_difference(found[0])} points"
    verdicts = [each.verdict for each in found]
    counts = [verdicts.count(each) for each in (Support.SUPPORTED, Support.CONTRADICTED, Support.UNDECIDED)]
    return "comparisons: {} for, {} against, {} unclear".format(*counts)
