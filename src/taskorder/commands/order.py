"""`taskorder order` with no budget."""

from pathlib import Path

from taskorder.advice.advise import advice_on
from taskorder.advice.request import Request
from taskorder.commands.common import order_csv, say
from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.data.deal import classes_of
from taskorder.report.class_order import hand_off
from taskorder.store.folder import write_verdicts
from taskorder.store.ownership import publishing, remove_ours, require_ours
from taskorder.store.results import VERDICTS


def order(
    request: Request, learner: str | None, orderer: str | None, goal: str | None, reduce: bool, out: Path | None
) -> None:
    """`out` gets the order, the verdicts, and any class order."""
    if out:
        if (out / "provenance.json").exists():
            raise TaskOrderError(
                f"{out} holds other results, whose verdicts this would replace. Choose another folder."
            )
        require_ours(out, [out / "order.csv", out / VERDICTS, out / "class_order.txt"])
    say(str(advice := advice_on(request, learner, orderer, goal, reduce)))
    if out:
        with publishing(out) as draft:
            write_text(draft / "order.csv", order_csv(advice.order, advice.scores))
            write_verdicts(draft, [advice.verdicts.to_json()])
            if handed := hand_off(advice.order, classes_of(request.tasks)):
                write_text(draft / "class_order.txt", handed.code(request.heads))
            remove_ours(out, [out / "class_order.txt"])
