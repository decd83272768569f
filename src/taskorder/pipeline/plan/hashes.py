"""The hash of the code that each step runs, and the check that it is still the code that was planned."""

from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import code_hash


def step_modules(step: str) -> tuple[str, ...]:
    return "pipeline.runtime.jobs", f"pipeline.steps.{step}"


def step_hash(step: str) -> str:
    """Of all the package's code that a job of this step loads, but for its learner, its orderer and its reader."""
    return code_hash(*step_modules(step))


def require_unchanged(holds: bool) -> None:
    if not holds:
        raise TaskOrderError("The code, the data or the config changed while the workflow ran. Run it again.")
