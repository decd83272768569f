"""Reads the texts and images that go into a pack, from the data files and from two git repositories."""

import csv
import gzip
import json
import subprocess
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

OLORA_FILES = (
    "TC/agnews/train.json",
    "TC/dbpedia/test.json",
    "SC/amazon/train.json",
    "SC/yelp/train.json",
    "SC/IMDB/train.json",
    "SC/SST-2/train.json",
    "NLI/MNLI/train.json",
    "NLI/RTE/train.json",
    "QQP/QQP/train.json",
    "BoolQA/BoolQA/train.json",
)
QUESTIONS = {
    "TC": "What is the topic?",
    "SC": "What is the sentiment?",
    "NLI": "How do the sentences relate?",
    "QQP": "Do they mean the same?",
    "BoolQA": "Is it true?",
}
SENTENCE_PAIR_KINDS = ("NLI", "QQP")
MAX_SENTENCE_PAIRS = 1536
"""Only so many of the shortest pairs are read, so that a prompt seldom loses its second sentence."""
EMOTION_FOLDER = "SuperNI/task875_emotion_classification"

STORED_IMAGE_SHAPE = (28, 28)
IMAGE_HEADER_BYTES = 16
LABEL_HEADER_BYTES = 8
FASHION_IMAGES_PER_CLASS = 512

Example = tuple[str, str]
"""A text and its label."""


class TextTask(NamedTuple):
    """A text-to-text task."""

    name: str
    question: str
    examples: list[Example]


def text_tasks(data: Path, olora: Path, sapt: Path) -> list[TextTask]:
    """Return the twelve tasks for T5: ten from O-LoRA, the domains of CLINC150, and the emotions from SAPT."""
    tasks = [_olora_task(olora, file) for file in OLORA_FILES]
    return [*tasks, _domain_task(data), _emotion_task(sapt)]


def clinc_domains(data: Path) -> dict[str, list[str]]:
    """Return the intents of each domain of CLINC150."""
    return json.loads((data / "clinc150_domains.json").read_bytes())


def clinc_examples(data: Path) -> list[Example]:
    """Return the training requests of CLINC150, with their intents."""
    splits = json.loads((data / "clinc150_data_full.json").read_bytes())
    return [(text, intent) for text, intent in splits["train"]]


def banking_examples(data: Path) -> list[Example]:
    """Return all questions of Banking77, with their intents."""
    examples = []
    for split in ("train", "test"):
        with (data / f"banking77_{split}.csv").open(encoding="utf-8") as file:
            examples += [(row["text"], row["category"]) for row in csv.DictReader(file)]
    return examples


def fashion_images(data: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the first test images of each class of Fashion-MNIST, and their labels."""
    images = _read_idx(data / "t10k-images-idx3-ubyte.gz", IMAGE_HEADER_BYTES).reshape(-1, *STORED_IMAGE_SHAPE)
    labels = _read_idx(data / "t10k-labels-idx1-ubyte.gz", LABEL_HEADER_BYTES)
    kept = np.concatenate([np.flatnonzero(labels == label)[:FASHION_IMAGES_PER_CLASS] for label in np.unique(labels)])
    return images[kept], labels[kept]


def omniglot_images(data: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the Omniglot drawings at the size of Fashion-MNIST, and the number of each one's character."""
    images = []
    with zipfile.ZipFile(data / "images_background_small1.zip") as archive:
        files = sorted(name for name in archive.namelist() if name.endswith(".png"))
        for file in files:
            drawing = Image.open(archive.open(file)).convert("L")
            images.append(np.asarray(drawing.resize(STORED_IMAGE_SHAPE, Image.Resampling.LANCZOS)))
    folders = [file.rsplit("/", 1)[0] for file in files]
    _, characters = np.unique(folders, return_inverse=True)
    return np.array(images), characters


def _olora_task(olora: Path, file: str) -> TextTask:
    kind, name, _ = file.split("/")
    examples = [(row["sentence"], row["label"]) for row in _read_committed(olora, file)]
    if kind in SENTENCE_PAIR_KINDS:
        examples = sorted(examples, key=lambda example: len(example[0]))[:MAX_SENTENCE_PAIRS]
    return TextTask(name.lower(), QUESTIONS[kind], examples)


def _domain_task(data: Path) -> TextTask:
    domain_of = {}
    for domain, intents in clinc_domains(data).items():
        for intent in intents:
            domain_of[intent] = domain.replace("_", " ")
    examples = [(text, domain_of[intent]) for text, intent in clinc_examples(data)]
    return TextTask("clinc", "What is the request about?", examples)


def _emotion_task(sapt: Path) -> TextTask:
    examples = []
    for split in ("train", "dev"):
        rows = _read_committed(sapt, f"{EMOTION_FOLDER}/{split}.json")["Instances"]
        examples += [(row["input"], row["output"]) for row in rows]
    return TextTask("emotion", "What is the emotion?", examples)


def _read_committed(repository: Path, file: str) -> Any:
    """Return a JSON file of the benchmark in a repository's latest commit. The clone needs no checked-out files."""
    return json.loads(subprocess.check_output(["git", "-C", repository, "show", f"HEAD:CL_Benchmark/{file}"]))


def _read_idx(path: Path, header_bytes: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)
