"""Fine-tune a pretrained text encoder, or merge or score checkpoints.

One head covers all classes seen so far. The rows are Parquet files with the columns `text` and `target`.
"""

import argparse
from pathlib import Path

import pandas as pd
import torch
from transformers import AutoModel, AutoTokenizer

DEVICE = torch.accelerator.current_accelerator(check_available=True) or "cpu"


class Classifier(torch.nn.Module):
    def __init__(self, source):
        """`source` is a model's name, or a folder that `save` wrote."""
        super().__init__()
        self.tokenizer, self.body = AutoTokenizer.from_pretrained(source), AutoModel.from_pretrained(source)
        saved = Path(source, "head.pt")
        head = torch.load(saved) if saved.exists() else {}
        self.head = torch.nn.ParameterList(head.values())  # a vector for each class
        self.classes = list(head)

    def add_classes(self, labels):
        for label in sorted(set(labels) - set(self.classes)):
            self.classes.append(label)
            self.head.append(torch.zeros(self.body.config.hidden_size))

    def forward(self, texts):
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt").to(DEVICE)
        mask = tokens["attention_mask"][..., None]
        means = (self.body(**tokens).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1)
        return means @ torch.stack(list(self.head)).T

    def save(self, folder):
        self.tokenizer.save_pretrained(folder)
        self.body.save_pretrained(folder)
        head = {label: vector.detach().cpu() for label, vector in zip(self.classes, self.head, strict=True)}
        torch.save(head, Path(folder, "head.pt"))


def train(init, rows, seed, out, epochs=1, rate=5e-5, layers=2):
    torch.manual_seed(seed)
    model, table = Classifier(init), pd.read_parquet(rows)
    texts, labels = table.text.fillna("").tolist(), table.target.tolist()
    model.add_classes(labels)
    model.to(DEVICE).train()
    blocks = next(part for part in model.body.modules() if isinstance(part, torch.nn.ModuleList))
    model.body.requires_grad_(False)
    blocks[-layers:].requires_grad_(True)
    targets = torch.tensor([model.classes.index(label) for label in labels], device=DEVICE)
    groups = [{"params": model.body.parameters(), "lr": rate}, {"params": model.head.parameters(), "lr": 1e-2}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    for _ in range(epochs):
        for batch in torch.randperm(len(texts)).split(16):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model([texts[i] for i in batch]), targets[batch]).backward()
            optimizer.step()
    model.save(out)


@torch.no_grad()
def merge(checkpoints, out):
    """Save the mean of the checkpoints. A class's vector is the mean of those that have learned the class."""
    models = list(map(Classifier, checkpoints))
    vectors = {}
    for model in models:
        for label, vector in zip(model.classes, model.head, strict=True):
            vectors.setdefault(label, []).append(vector)
    merged = models[0]
    for weights in zip(*(model.body.parameters() for model in models), strict=True):
        weights[0].copy_(torch.stack(weights).mean(dim=0))
    merged.classes = list(vectors)
    merged.head = torch.nn.ParameterList(torch.stack(each).mean(dim=0) for each in vectors.values())
    merged.save(out)


@torch.no_grad()
def accuracies(checkpoint, files):
    model = Classifier(checkpoint).to(DEVICE).eval()
    for table in map(pd.read_parquet, files):
        if not model.classes:  # the pretrained model knows no class
            yield 0.0
            continue
        table = table.fillna({"text": ""}).sort_values("text", key=lambda texts: texts.str.len())  # for less padding
        texts = table.text.tolist()
        picks = torch.cat([model(texts[i : i + 32]).argmax(dim=1) for i in range(0, len(texts), 32)])
        yield (table.target == [model.classes[pick] for pick in picks]).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["train", "merge", "score"])
    parser.add_argument("--model")
    parser.add_argument("--models", nargs="+")
    parser.add_argument("--rows", nargs="+")
    parser.add_argument("--tasks", nargs="+")
    parser.add_argument("--out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rate", type=float, default=5e-5)
    parser.add_argument("--layers", type=int, default=2, help="how many of the top blocks are trained")
    args = parser.parse_args()
    if args.command == "train":
        train(args.model, args.rows[0], args.seed, args.out, args.epochs, args.rate, args.layers)
    elif args.command == "merge":
        merge(args.models, args.out)
    else:
        for task, accuracy in zip(args.tasks, accuracies(args.model, args.rows), strict=True):
            print(f"{task},{accuracy}")
