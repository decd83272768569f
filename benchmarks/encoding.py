"""Encoding, beside each model's documented usage, and as the rows grow. It needs the extra `pretrained`.

python -m benchmarks.encoding
"""

import io
import multiprocessing
import os
import resource
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import taskorder as to
from taskorder.data.encoders import models
from taskorder.data.named import published
from taskorder.data.named.load import raw_files

ROUNDS = 3


def ours(cells):
    """With an empty cache."""
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        table = pd.DataFrame({"item": cells, "task": "one", "target": np.arange(len(cells)) % 2})
        return to.read_tasks(table, "task", "target")[0].X


def texts(count):
    table = published.source("clinc150", *raw_files("clinc150"))[0]
    return table.text.drop_duplicates().sample(count, random_state=0).tolist()


def of_texts():
    from sentence_transformers import SentenceTransformer

    model, items = SentenceTransformer(str(models.fetch(models.DEFAULTS[models.TEXTS]))), texts(2_000)
    return items, lambda: model.encode(items)


def of_images():
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    folder, archive = models.fetch(models.DEFAULTS[models.IMAGES]), zipfile.ZipFile(*raw_files("omniglot"))
    processor, model = AutoImageProcessor.from_pretrained(folder), AutoModel.from_pretrained(folder)
    files = [archive.read(name) for name in archive.namelist() if name.endswith(".png")][:64]

    @torch.no_grad()
    def documented():
        batches = ([Image.open(io.BytesIO(file)) for file in files[at : at + 32]] for at in range(0, len(files), 32))
        return np.concatenate([model(**processor(images=each, return_tensors="pt"))[0][:, 0] for each in batches])

    return [{"bytes": file, "path": None} for file in files], documented


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def growth(count):
    """In a process of its own, once the model is loaded."""
    models.fetch(models.DEFAULTS[models.TEXTS])
    ours((items := texts(count))[:64])
    seconds = timed(lambda: ours(items))[1]
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


if __name__ == "__main__":
    for count in (2_000, 20_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, peak = pool.submit(growth, count).result()
        features = count * 384 * 8 / 2**20
        print(f"{count:,} texts: {seconds:.1f} s, {peak:,.0f} MB at the peak, {features:.0f} MB of features")
    for name, case in (("texts", of_texts), ("images", of_images)):
        items, documented = case()
        ours(items[:32])
        runs = [(timed(lambda own=items: ours(own)), timed(documented)) for _ in range(ROUNDS)]
        our, their = (len(items) / min(seconds for _, seconds in own) for own in zip(*runs, strict=True))
        gap = np.abs(runs[0][0][0] - runs[0][1][0]).max()
        print(
            f"{name}: {our:.1f} a second against {their:.1f} ({our / their:.0%}). The greatest difference is {gap:.0e}."
        )
