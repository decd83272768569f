"""Whether tasks can be ordered at all, checked before any work."""

from taskorder.errors import TaskOrderError, unknown
from taskorder.experiment.scenario import Scenario
from taskorder.limits import check_size
from taskorder.names import parse
from taskorder.orderers.contract import Orderer
from taskorder.orderers.given import listed
from taskorder.tasks import TaskSet


def check_suitable(tasks: TaskSet, orderer: Orderer, k: int, scenario: Scenario | None = None) -> None:
    check_size(len(tasks), len(tasks.features), k)
    if scenario and scenario.pool_size(len(tasks)) < 2:
        raise TaskOrderError(
            f"Too few tasks: of {len(tasks)}, the pool gets {scenario.pool_size(len(tasks))}, and an order "
            "needs 2. Bring more tasks, or lower 'held_out'."
        )
    if parse(orderer.name)[0] == "given":  # it sees only the pool, so it cannot tell a misspelt name itself
        try:
            names = listed(*(orderer.parameters.get(key, "") for key in ("order", "file")))
        except (TaskOrderError, OSError) as error:
            raise TaskOrderError(f"Orderer '{orderer.name}': {error}") from None
        if strangers := sorted(set(names) - set(tasks.names)):
            raise unknown("task in the given order,", strangers[0], [*tasks.names[:20], "..."][: len(tasks)])
