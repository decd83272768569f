"""What a request comes to. `advise`, every command and the report's page all say it in these words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from taskorder.analysis.orders import Top
from taskorder.analysis.verdicts import Verdicts
from taskorder.core.strategies import Strategy
from taskorder.report import verdicts as words
from taskorder.report.class_order import hand_off
from taskorder.report.few_runs import strategies
from taskorder.report.few_runs.sentences import basis, divergence, is_of_a_trainer, order_title, unvaried
from taskorder.report.tables import Table

THE_ORDER = "The order"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What is known of one learner on one data set."""

    verdicts: Verdicts
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The orders to show, by what each one is, such as THE_ORDER."""
    pinned: Sequence[str] = ()
    """The tasks that every order starts with."""
    top: Top | None = None
    step: str = "task"
    """What the learning curve counts."""
    account: Mapping[str, Any] | None = None
    """Where the verdicts rest on few runs, the learner's entry in the provenance."""
    further: Mapping[str, str] = field(default_factory=dict)
    """Questions that the verdicts do not answer, with their answers. An empty answer is left out."""
    table: Table | None = None
    """The orderers side by side, or the strategies."""
    code: str = ""
    """Python that hands the class order to other libraries."""
    handover: str = ""
    """Says which model the advice gives, if that is one with no order."""

    @classmethod
    def within_budget(
        cls, verdicts: Verdicts, account: Mapping[str, Any], pinned: Sequence[str], is_alone: bool = False
    ) -> Self:
        """Return a study's finding. A trainer that `is_alone` goes by its model's name, and not by its file's."""
        if is_alone and is_of_a_trainer(account):
            verdicts = replace(verdicts, learner=account.get("start", {}).get("name", "your model"))
            if verdicts.orderer == account["winner"]["orderer"] and verdicts.orderer not in verdicts.reversed:
                verdicts = replace(verdicts, orderer="the best run")
        orders = {order_title(account): account["winner"]["order"]}
        return cls(verdicts=verdicts, orders=orders, pinned=pinned, account=account)

    @property
    def _has_strategies(self) -> bool:
        return len(self.verdicts.strategy_scores) > 1

    @property
    def decision(self) -> list[str]:
        """What to do, what that is worth, and how sure it is."""
        account = self.account or {}
        if self._has_strategies:
            opening = strategies.decision(self.verdicts, account)
        else:
            opening = words.decision(self.verdicts, self.handover)
        return [
            *opening,
            *(words.the_order(order, title) for title, order in self.orders.items()),
            *words.comes_first(self.pinned, self.verdicts.protocol),
            *unvaried(account),
            *divergence(account),
            *strategies.beside_the_start(self.verdicts, account),
            *strategies.left_out(account),
        ]

    @property
    def details(self) -> dict[str, str]:
        """The further questions, with their answers."""
        details = words.details(self.verdicts, self.top, self.step)
        if self._has_strategies:
            on_order = words.decision(self.verdicts)
            if self.account and self.account["winner"]["strategy"] == Strategy.REPLAY:
                on_order.insert(0, "Orders were compared only with replay, and may matter more without it.")
            details = {"Does the order matter?": " ".join(on_order)} | details
        if self.account is not None:
            details["What does this rest on?"] = basis(self.verdicts, self.account)
        return details | {question: answer for question, answer in self.further.items() if answer}


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The whole answer to one request."""

    findings: Sequence[Finding]
    """One for each learner."""
    comparisons: Sequence[Table | str] = ()
    """What concerns all learners together."""
    files: Sequence[str] = ()
    """A line for each file that the user may want to open."""
    notes: Sequence[str] = ()
    """What was inferred and chosen on the way."""

    def with_class_order(self, order: Sequence[str], classes: Mapping[str, Sequence[str]]) -> Self:
        """Add a last note that gives the order as one of classes, if the tasks are groups of `classes`."""
        class_order = hand_off(order, classes)
        return replace(self, notes=[*self.notes, class_order.sentence]) if class_order else self

    @property
    def paragraphs(self) -> list[list[str]]:
        """The lines of all but the notes."""
        paragraphs = []
        for finding in self.findings:
            heading = [finding.verdicts.learner] if len(self.findings) > 1 else []
            paragraphs.append([*heading, *finding.decision])
            if finding.table:
                paragraphs.append([finding.table.plain()])
            paragraphs.append(list(finding.details.values()))
        paragraphs += [[each.plain() if isinstance(each, Table) else each] for each in self.comparisons]
        paragraphs.append(list(self.files))
        return [lines for lines in paragraphs if lines]


def as_text(paragraphs: Sequence[Sequence[str]]) -> str:
    """Join paragraphs of lines, with an empty line between two."""
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
