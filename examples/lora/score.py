"""Score a model or an adapter on each task's rows of each split, and write scores.json.

The model is shown each answer, and predicts every token from those before it. An exact match is an answer with all
tokens right, which is the answer that greedy decoding would write. That takes one pass, and no generation.
"""

import argparse
import json
from itertools import product
from pathlib import Path

from common import IGNORED, load, read_examples
from transformers import DataCollatorForSeq2Seq, Trainer, TrainingArguments

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", required=True)
parser.add_argument("--splits", nargs="+", required=True)
parser.add_argument("--tasks", nargs="+", required=True)
parser.add_argument("--rows", nargs="+", required=True, help="a file for each task, one split after another")
parser.add_argument("--out", required=True)
parser.add_argument("--batch-size", type=int, default=8)
args = parser.parse_args()


def likeliest_tokens(outputs, labels):
    logits = outputs[0] if isinstance(outputs, tuple) else outputs
    return logits.argmax(-1)


def scores_on(path):
    """Return the metrics on one file of rows."""
    examples = read_examples(path, model, tokenizer)
    examples.sort(key=lambda example: len(example["input_ids"]))  # so that a batch has little padding
    predicted, labels, metrics = trainer.predict(examples)
    if not model.config.is_encoder_decoder:  # a causal model predicts the next token
        predicted = predicted[:, :-1]
        labels = labels[:, 1:]
    is_answer = labels != IGNORED
    is_wrong = is_answer & (predicted != labels)
    return {
        "exact_match": float(1 - is_wrong.any(axis=1).mean()),
        "token_accuracy": float(1 - is_wrong.sum() / is_answer.sum()),
        "loss": metrics["test_loss"],
    }


model, tokenizer = load(args.model)
settings = TrainingArguments(output_dir=args.out, per_device_eval_batch_size=args.batch_size, report_to="none")
collator = DataCollatorForSeq2Seq(tokenizer)
trainer = Trainer(model, settings, data_collator=collator, preprocess_logits_for_metrics=likeliest_tokens)

scores = {split: {} for split in args.splits}
for (split, task), path in zip(product(args.splits, args.tasks), args.rows, strict=True):
    scores[split][task] = scores_on(path)
Path(args.out, "scores.json").write_text(json.dumps(scores, indent=1))
