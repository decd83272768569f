"""`taskorder compare`."""

from pathlib import Path

from taskorder.advice.request import Request
from taskorder.commands.benchmark import run_benchmark
from taskorder.commands.few_runs import within_budget
from taskorder.commands.source import Source, setup_of
from taskorder.commands.terminal import Terminal
from taskorder.commands.trainer import with_trainer
from taskorder.report.summary import outcome_of_few_runs


def compare(request: Request, out: Path) -> None:
    """Write a result folder, and say what it holds."""
    terminal = Terminal(request.dry_run)
    if request.trainers:
        terminal.show(outcome_of_few_runs(with_trainer(request, out), out))
        return
    source = Source.of(request)
    with setup_of(request, source, terminal) as setup:
        if request.budget:
            terminal.show(outcome_of_few_runs(within_budget(setup, source, out), out))
        else:
            terminal.show(run_benchmark(setup, source, out))
