"""`taskorder compare`: the workflow on one data set, inside the result folder."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from taskorder.commands.common import is_named, progress, say
from taskorder.commands.workflow import snakemake
from taskorder.data import prepared
from taskorder.data.catalog import CATALOG
from taskorder.data.download import RAW
from taskorder.ella.cell import Cell
from taskorder.errors import TaskOrderError
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.suitable import check_suitable
from taskorder.files import write_text
from taskorder.names import parse
from taskorder.orderers.registry import load, locate
from taskorder.pipeline.config import grid_cells
from taskorder.pipeline.session import PREFIX
from taskorder.report.sentences import finding
from taskorder.report.tables import ranged
from taskorder.results import load_results
from taskorder.tasks import TaskSet


def compare(tasks: TaskSet, source: str, settings: dict[str, Any], out: Path, cores: int | None) -> None:
    """`settings` are keys of the config."""
    for name in ["random", *settings.get("orderers", [])]:
        check_suitable(tasks, load(name), max(settings["grid"]["k"]), Scenario())
    config = settings | _from_inside(settings.get("orderers", [])) | {"output": ".", "datasets": [source]}
    if not is_named(source):
        name = Path(source).resolve().name
        config["datasets"] = [{"name": name + " (yours)" * (name in CATALOG), "path": "resources/tasks.parquet"}]
        prepared.save(tasks, out / "resources/tasks.parquet")
    cells = [cell for group in grid_cells(settings["grid"]) for cell in group]
    if len(cells) == 1:
        config |= {"hyperparameters": "fixed", "cell": vars(cells[0])}
    write_text(out / "resources/compare.json", json.dumps(config, indent=1))
    _run(out, ["--configfile=resources/compare.json", f"--cores={cores or 'all'}"])

    results = load_results(out)
    ((name, about),) = results.provenance["datasets"].items()
    if about["tuned"]:
        say(f"Chose {Cell(**about['cell'])}, of {len(cells)} cells{', on standardised data' * about['scaled']}.")
    table = Table("orderer", "% less tasks [95% interval]", "against Random", box=None, pad_edge=False)
    for row in results.summary.sort_values("average", ascending=False).itertuples():
        verdict = "peeks" if row.orderer == "oracle" else row.verdict
        table.add_row(*map(Text, (row.orderer, ranged(row.average, row.average_low, row.average_high), verdict)))
    if not results.summary.note.iloc[0]:
        Console().print(table, "")
    print(finding(results, name), f"Report: {out / 'report.html'}", sep="\n")


def _from_inside(orderers: list[str]) -> dict[str, Any]:
    """The workflow runs in the result folder, so files that orderers name need their full paths."""
    names, custom = [], {}
    for name in orderers:
        (base, parameters), (where, _, attribute) = parse(name), locate(name).rpartition(":")
        if where.endswith(".py"):
            custom[base] = f"{Path(where).resolve()}:{attribute}"
        pairs = [f"{k}={Path(v).resolve() if os.path.isfile(v) else v}" for k, v in parameters.items()]  # noqa: PTH113
        names.append(f"{base}[{','.join(pairs)}]")
    return {"orderers": names, "custom_orderers": custom} if names else {}


def _run(out: Path, arguments: list[str]) -> None:
    """Snakemake's own talk becomes a progress bar. Our messages pass through, once each."""
    environment = os.environ | {"TASKORDER_DATA": str(Path(os.environ.get("TASKORDER_DATA") or RAW).resolve())}
    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    messages: dict[str, None] = {}
    tenths = 0
    with subprocess.Popen(snakemake(arguments), cwd=out, env=environment, **options) as process, progress() as bar:
        jobs, talk = bar.add_task("Jobs", total=None), []
        for line in process.stdout or ():
            talk.append(line)
            if done := re.match(r"(\d+) of (\d+) steps", line):
                count, total = map(int, done.groups())
                bar.update(jobs, completed=count, total=total)
                if bar.disable and 10 * count // total > tenths:
                    tenths = 10 * count // total
                    say(f"{count} of {total} jobs done")
            elif line.startswith(PREFIX) and "The report is" not in line:
                messages[line.removeprefix(PREFIX).strip()] = None
    if process.returncode:
        raise TaskOrderError("\n".join(list(messages)[:3]) or f"The workflow failed:\n{''.join(talk[-12:])}")
    for message in messages:
        say(message)
