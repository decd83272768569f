"""Fine-tune with LoRA on a file of rows. Given a pretrained model it starts an adapter, and given one it goes on."""

import argparse

from common import USE_BFLOAT16, load, read_examples
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import DataCollatorForSeq2Seq, Trainer, TrainingArguments, set_seed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--init", required=True)
parser.add_argument("--rows", required=True)
parser.add_argument("--out", required=True)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--rank", type=int, default=8)
parser.add_argument("--epochs", type=float, default=1)
parser.add_argument("--batch-size", type=int, default=8)
parser.add_argument("--learning-rate", type=float, default=2e-4)
args = parser.parse_args()

set_seed(args.seed)
model, tokenizer = load(args.init, is_trainable=True)
if not isinstance(model, PeftModel):
    task_type = "SEQ_2_SEQ_LM" if model.config.is_encoder_decoder else "CAUSAL_LM"
    config = LoraConfig(task_type=task_type, r=args.rank, lora_alpha=2 * args.rank, target_modules="all-linear")
    model = get_peft_model(model, config)

settings = TrainingArguments(
    output_dir=args.out,
    seed=args.seed,
    num_train_epochs=args.epochs,
    per_device_train_batch_size=args.batch_size,
    learning_rate=args.learning_rate,
    bf16=USE_BFLOAT16,
    save_strategy="no",
    logging_steps=10,
    report_to="none",
)
examples = read_examples(args.rows, model, tokenizer)
trainer = Trainer(model, settings, data_collator=DataCollatorForSeq2Seq(tokenizer), train_dataset=examples)
trainer.train()
if trainer.is_world_process_zero():
    model.save_pretrained(args.out)
