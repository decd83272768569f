"""Tables whose splits release 0.3.0 got right. splits.json has the hashes that it gave each task's rows."""

import numpy as np
import pandas as pd

from tests.contents import messages


def write_tables(folder):
    """Write them, and return each one's entry of `datasets` by a name."""
    n = np.arange(120)
    numbers = pd.DataFrame({"shop": n % 3, "x": n * 37 % 101 / 8, "kind": np.array(list("uvw"))[n % 7 % 3]})
    numbers = numbers.assign(y=n * 53 % 97 / 4, label=n % 11 % 3)
    by_shop = {"task": "shop", "target": "y"}
    texts = messages()
    tables = {
        "classes.csv": (numbers, {"task": "shop", "target": "label"}),
        "subjects.parquet": (numbers.assign(user_id=n // 6), by_shop),
        "copies.jsonl": (pd.concat([numbers, numbers[:20]]), {"task": "shop"}),
        "times.csv": (numbers.assign(week=n // 3), by_shop | {"time": "week"}),
        "texts.jsonl": (pd.concat([texts, texts[:30]]), {"task": "domain", "target": "intent"}),
        "texts.csv": (texts[["domain", "text"]], {"task": "domain"}),
    }
    for name, (table, _) in tables.items():
        if name.endswith(".jsonl"):
            table.to_json(folder / name, orient="records", lines=True)
        else:
            getattr(table, f"to_{name.partition('.')[2]}")(folder / name, index=False)
    return {name: {"name": "mine", "path": str(folder / name), **options} for name, (_, options) in tables.items()}
