"""The transformer study of docs/findings/pretrained.md. Each tree is kept in results/transformer_study/, so a run resumes."""

import argparse
import json
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import permutations
from pathlib import Path

import pyarrow.parquet as pq
import torch
import transformers

from examples.transformer import finetune
from taskorder.core.files import write_text
from taskorder.core.seeds import stream
from taskorder.data.named import published
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.trainer.rows import Rows

KEPT = Path("results/transformer_study")
DOMAINS, PER_INTENT = 4, 32
TRAINERS = {
    "real": ("sentence-transformers/all-MiniLM-L6-v2", {}),
    "cheap": ("google/bert_uncased_L-2_H-128_A-2", {"rate": 5e-4}),
}


def rows_of(deal, **options):
    """Random domains, with a sample of each intent's texts, split as for any trainer."""
    if not (path := KEPT / f"deal{deal}.csv").exists():
        table, rng = published.clinc150(Path("/work/shared/data/clinc150_data_full.json"), Path("/work/shared/data/clinc150_domains.json")), stream("domains", deal)
        table = table[table.task.isin(rng.permutation(sorted(set(table.task)))[:DOMAINS])]
        table = table.iloc[rng.permutation(len(table))]
        write_text(path, table[~table.text.str.lower().duplicated()].groupby("target").head(PER_INTENT).to_csv(index=False))
    entry = {"name": "deal", "path": str(path), "task": "task", "target": "target", **options}
    return Rows(Dataset(entry), {"seed": 0, "heads": "class", "scale": "auto"})


def tree(deal, trainer, seed):
    """The scores after every prefix: on validation rows under the first seed, and on test rows at an order's end."""
    if (path := KEPT / f"deal{deal}-{trainer}-{seed}.json").exists():
        return json.loads(path.read_text())
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    rows, (start, options) = rows_of(deal), TRAINERS[trainer]
    names, found = sorted(task.name for task in rows.parts.train), {"validation": {}, "test": {}, "seconds": 0}
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            for split in ("train", "validation", "test"):
                pq.write_table(rows.table(name, split), f"{folder}/{name}.{split}")
        for prefix in sorted(order for size in range(DOMAINS) for order in permutations(names, size + 1)):
            init, out = f"{folder}/{len(prefix) - 1}" if prefix[1:] else start, f"{folder}/{len(prefix)}"
            shutil.rmtree(out, ignore_errors=True)
            began = time.process_time()
            finetune.train(init, f"{folder}/{prefix[-1]}.train", seed, out, **options)
            found["seconds"] += time.process_time() - began
            for split in ["validation"] * (seed == 0) + ["test"] * (trainer == "real" and len(prefix) == DOMAINS):
                files = [f"{folder}/{name}.{split}" for name in prefix]
                found[split][" ".join(prefix)] = list(finetune.accuracies(out, files))
    write_text(path, json.dumps(found))
    return found


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        jobs = [(deal, *kind) for deal in range(8) for kind in (("real", 0), ("real", 1), ("cheap", 0))]
        list(pool.map(tree, *zip(*jobs, strict=True)))
