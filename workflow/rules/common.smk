import re
import sys
from pathlib import Path

if (checkout := Path(workflow.basedir, "src")).is_dir():
    sys.path.insert(0, str(checkout))

from taskorder.pipeline import session

# The plan says what is to be made. Rules only map its files to the steps in pipeline/jobs.py.
plan = session.start(config, in_job=workflow.remote_exec)
JOB = session.job_command(own_python=not workflow.deployment_settings.deployment_method)
shell.prefix('set -euo pipefail; step() ({JOB} "$@"); ')  # not a param: a moved install reruns nothing
ENV = str(Path(workflow.basedir, "envs/taskorder.yaml"))
LOGS = plan.output / "logs"


def growing(amount):
    """A resource that doubles with each retry. `amount` is a number, or a function of the wildcards."""
    return lambda wildcards, attempt: (amount(wildcards) if callable(amount) else amount) * 2 ** (attempt - 1)


def stamp(output, key):
    return session.stamp(output, key, in_job=workflow.remote_exec)


def only(names):
    """A wildcard constraint that matches these names, and nothing if there are none."""
    return "|".join(map(re.escape, names)) or "(?!)"
