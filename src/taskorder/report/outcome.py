"""What a request comes to. `advise`, every command and the report's page all say it in these words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from taskorder.analysis.orders import Top
from taskorder.analysis.verdicts import Verdicts
from taskorder.core.strategies import Strategy
from taskorder.report.class_order import hand_off
from taskorder.report.decision import decision
from taskorder.report.details import comes_first, details
from taskorder.report.few_runs import strategies
from taskorder.report.few_runs.sentences import basis, divergence, is_of_a_trainer, order_title, unvaried
from taskorder.report.phrases import order_text
from taskorder.report.sections import Section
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

    @classmethod
    def within_budget(
        cls, verdicts: Verdicts, account: Mapping[str, Any], pinned: Sequence[str], is_alone: bool = False
    ) -> Self:
        """Return a study's finding. A trainer that `is_alone` goes by its model's name, and not by its file's."""
        if is_alone and is_of_a_trainer(account):
            verdicts = replace(verdicts, learner=account.get("start", {}).get("name", "your model"))
        orders = {order_title(account): account["winner"]["order"]}
        return cls(verdicts=verdicts, orders=orders, pinned=pinned, account=account)

    @property
    def _has_strategies(self) -> bool:
        return len(self.verdicts.strategy_scores) > 1

    @property
    def decision(self) -> list[str]:
        """What to do and what that is worth, with any warning that could change it."""
        account = self.account or {}
        opening = strategies.decision(self.verdicts, account) if self._has_strategies else decision(self.verdicts)
        return [
            *opening,
            *(f"{title}: {order_text(order)}." for title, order in self.orders.items()),
            *divergence(account),
            *strategies.warnings(self.verdicts, account),
        ]

    @property
    def details(self) -> dict[str, str]:
        """The further questions, with their answers."""
        account = self.account or {}
        answers = {
            "What did training gain?": strategies.beside_the_start(self.verdicts, account),
            "Does the order matter?": self._on_order_alone(account),
            **details(self.verdicts, self.top, self.step),
            "Which tasks come first?": comes_first(self.pinned, self.verdicts.protocol),
            "What does this rest on?": "" if self.account is None else basis(self.verdicts, account),
            "What was not tried?": " ".join([*unvaried(account), *strategies.untried(account)]),
            **self.further,
        }
        return {question: answer for question, answer in answers.items() if answer}

    def _on_order_alone(self, account: Mapping[str, Any]) -> str:
        """Return the decision on the order, if that on the strategies has taken its place."""
        if not self._has_strategies:
            return ""
        lines = decision(self.verdicts)
        if account["winner"]["strategy"] == Strategy.REPLAY:
            lines.append("Orders were compared with replay, and may matter more without it.")
        return " ".join(lines)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The whole answer to one request."""

    findings: Sequence[Finding]
    """One for each learner."""
    comparisons: Sequence[str] = ()
    """What concerns all learners together."""
    table: Table | None = None
    """The learners and orderers side by side, if they have few runs."""
    files: Sequence[str] = ()
    """A line for each file that the user may want to open."""
    notes: Sequence[str] = ()
    """What was inferred and chosen on the way."""

    def with_class_order(self, order: Sequence[str], classes: Mapping[str, Sequence[str]]) -> Self:
        """Add a last note that gives the order as one of classes, if the tasks are groups of `classes`."""
        class_order = hand_off(order, classes)
        return replace(self, notes=[*self.notes, class_order.sentence]) if class_order else self

    @property
    def answers(self) -> list[Section]:
        """Each learner's decision and details, and then the comparisons."""
        sections = []
        for finding in self.findings:
            whose = f" for {finding.verdicts.learner}" if len(self.findings) > 1 else ""
            sections.append(Section(f"Decision{whose}", finding.decision, finding.table))
            sections.append(Section(f"Details{whose}", list(finding.details.values()), bullet="- "))
        return [*sections, Section("Comparison", self.comparisons, self.table)]

    @property
    def remarks(self) -> Section:
        """The notes."""
        return Section("Notes", self.notes, bullet="- ")

    @property
    def sections(self) -> list[Section]:
        return [*self.answers, self.remarks]
