import json
import os
import sys
from pathlib import Path

if (checkout := Path(workflow.basedir, "src")).is_dir():
    sys.path.insert(0, str(checkout))

from taskorder.pipeline.plan.config import as_written
from taskorder.pipeline.plan.hashes import step_hash
from taskorder.pipeline.plan.plan import column_figures
from taskorder.pipeline.runtime.launch import job_command, quote_python, quote_scripts
from taskorder.pipeline.runtime.session import Session
from taskorder.pipeline.trainer.machine import users_variables
from taskorder.pipeline.trainer.plan import plan_of
from taskorder.pipeline.trainer.rounds import Rounds
from taskorder.store.ownership import WORK

# The plan says what is to be made. Rules only map its files to the steps in pipeline/steps/.
typed = as_written(workflow.config_settings.configfiles, workflow.config_settings.config_args or [])
session = Session(config, typed, in_job=workflow.remote_exec, plan_of=plan_of)
TRAINER = session.plan.config["trainer"]
limits = [workflow.resource_settings.cores, workflow.resource_settings.nodes]
rounds = Rounds(session, at_once=max(filter(None, limits), default=float("inf")))
OUTPUT, SHARDS = session.plan.output, session.plan.shards
JOB = job_command(own_python=not workflow.deployment_settings.deployment_method)
shell.prefix('set -euo pipefail; step() ({JOB} "$@"); ')  # not a param: a moved install reruns nothing
ENV = str(Path(workflow.basedir, "envs/taskorder.yaml"))
LOGS = OUTPUT / WORK / "logs"
CAPTIONS = Path(workflow.basedir, "workflow/report")

quote_python()
if TRAINER and not workflow.remote_exec and session.plan.gpu_slots:
    workflow.register_resource("gpu_slots", len(session.plan.gpu_slots))
if "TASKORDER_DATA" in os.environ:
    workflow.register_envvars("TASKORDER_DATA")


onstart:
    session.begin({job.rule.name for job in workflow.dag.jobs})
    quote_scripts(workflow.executor_settings)
    if TRAINER:
        rounds.begin(latency())


def plan():
    """For input and params functions, which Snakemake calls again once the downloads have been tried."""
    for file in session.downloads:
        checkpoints.download.get(file=file)
    return session.settled()


def unless_made(output, inputs, *rules):
    """The inputs of a file whose name holds a hash of all that it depends on.

    Once it exists it is final, and time stamps play no part: it needs nothing, unless one of `rules` is forced.
    """
    forced = workflow.dag_settings.forceall or not set(rules).isdisjoint(workflow.dag_settings.forcerun)
    if forced or workflow.remote_exec:
        return list(map(str, inputs))
    return [] if Path(output).exists() else [ancient(str(path)) for path in inputs]


def keyed(step, inputs):
    """The input function of a step that makes files of fixed names.

    Snakemake misses a change of params once .snakemake/ is lost, so the key that the step writes decides.
    """

    def function(wildcards):
        if session.downloads or not session.plan.is_current(step):
            workflow.dag.forcefiles.add(str(session.plan.key_file(step)))
        return inputs(plan())

    return function


def keyed_job(step):
    return lambda wildcards: json.dumps({"plan": session.plan.arguments, "key": session.plan.key(step)})


def growing(amount):
    """A resource that doubles with each retry. `amount` is a number, or a function of the wildcards."""
    return lambda wildcards, attempt: (amount(wildcards) if callable(amount) else amount) * 2 ** (attempt - 1)


def workers(wildcards):
    """The threads of a job that all others wait for. On a cluster, several would lengthen its wait in the queue.

    This is a function because the executor is not yet known while the rules are read.
    """
    return 1 if workflow.non_local_exec or workflow.remote_exec else 12


def dataset(wildcards):
    return plan().find_dataset(wildcards.dataset)


def raw_files(wildcards):
    """Snakemake would take braces in a path for a wildcard. The file's hash is in the output's name in any case."""
    return [path for path in dataset(wildcards).raw if "{" not in str(path)]


def runs(wildcards):
    return plan().find(wildcards.runs).group


def block_inputs(*rules, checked=True):
    def function(wildcards):
        inputs = [*runs(wildcards).inputs, *([plan().checked] if checked else [])]
        return unless_made(SHARDS / wildcards.runs / f"{wildcards.block}.parquet", inputs, "prepare", *rules)

    return function


def sweep_shards(wildcards):
    """A chosen setting stands: once its file exists it needs nothing, so a new sweep cannot move it."""
    case = plan().find_case(wildcards.case)
    return unless_made(case.choice, plan().shard_files(case.deciding), "prepare", "check", "sweep", "choose")


def samples(wildcards):
    return unless_made(plan().rechecked, plan().shard_files(plan().samples), "prepare", "check", "simulate", "recheck")


def latency():
    """The seconds that another node's files may take to show. They are known only once jobs are to be run."""
    return workflow.execution_settings.latency_wait if workflow.execution_settings else 0


def training_job(wildcards, threads):
    """What a trainer's job is told beside its round's file. On a cluster, the job's own Snakemake works it out."""
    return json.dumps({"variables": users_variables(threads), "gpu_slots": gpu_slots(), "latency": latency()})


def gpu_slots():
    """Those that this run shares out among its jobs. On a cluster, the scheduler does that."""
    return [] if workflow.non_local_exec or workflow.remote_exec else session.plan.gpu_slots


def source_jobs(wildcards):
    """The jobs of the same round whose checkpoints a job reads."""
    steps = rounds.steps(wildcards.round)
    sources = steps[wildcards.state].sources if wildcards.state in steps else []
    return [rounds.root / wildcards.round / state for state in sources if state in steps]


def gathered(plan):
    if TRAINER:
        done = workflow.remote_exec or plan.is_current("gather")
        return [] if done else [checkpoints.round.get(round=name).output[0] for name in rounds]
    if not plan.baseline.doubted:
        return [*plan.shard_files(plan.runs), *plan.choices]
    checkpoints.recheck.get(key=plan.rechecked.name)
    return [*plan.shard_files(session.without_doubt(plan).runs), *plan.choices, plan.rechecked]
