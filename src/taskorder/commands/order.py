"""`taskorder order`."""

from pathlib import Path

from taskorder.advice.advise import Advice, advice_on
from taskorder.advice.request import Request
from taskorder.advice.setup import Setup
from taskorder.commands.few_runs import within_budget
from taskorder.commands.source import Source, setup_of
from taskorder.commands.terminal import Terminal, order_csv
from taskorder.commands.trainer import with_trainer
from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.data.deal import classes_of
from taskorder.report.cases import cases
from taskorder.report.class_order import hand_off
from taskorder.report.summary import outcome_of_few_runs
from taskorder.store.folder import write_verdicts
from taskorder.store.ownership import publishing, remove_ours, require_ours
from taskorder.store.results import VERDICTS, Results

ORDER_FILE = "order.csv"
CLASS_ORDER_FILE = "class_order.txt"


def order(request: Request) -> None:
    """Print the order, and say what it is worth."""
    terminal = Terminal(request.dry_run)
    if request.trainers:
        out = request.out or Path("results", Path(request.trainers[0]).stem)
        _show_winner(with_trainer(request, out), out, terminal)
        return
    source = Source.of(request)
    with setup_of(request, source, terminal) as setup:
        if request.budget and request.out:  # which makes a whole result folder
            _show_winner(within_budget(setup, source, request.out), request.out, terminal)
            return
        if request.out:
            _require_room(request.out)
        advice = advice_on(setup)
        terminal.show(advice._outcome)
        if request.out:
            _save(advice, setup, request.out)


def _show_winner(results: Results, out: Path, terminal: Terminal) -> None:
    (case,) = cases(results)
    winner = case.about["winner"]
    terminal.ordered(winner["order"], winner["scores"])
    outcome = outcome_of_few_runs(results, out, with_table=False)
    terminal.show(outcome.with_class_order(winner["order"], case.about["classes"]))


def _require_room(out: Path) -> None:
    if (out / "provenance.json").exists():
        raise TaskOrderError(f"{out} holds other results, whose verdicts this would replace. Choose another folder.")
    require_ours(out, [out / ORDER_FILE, out / VERDICTS, out / CLASS_ORDER_FILE])


def _save(advice: Advice, setup: Setup, out: Path) -> None:
    """Write the order, the verdicts, and any class order."""
    with publishing(out) as draft:
        write_text(draft / ORDER_FILE, order_csv(advice.order, advice.scores))
        write_verdicts(draft, [advice.verdicts.to_json()])
        if class_order := hand_off(advice.order, classes_of(setup.tasks)):
            write_text(draft / CLASS_ORDER_FILE, class_order.code(setup.request.heads))
        remove_ours(out, [out / CLASS_ORDER_FILE])  # that of an earlier run
