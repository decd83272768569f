# In this folder: taskorder order data --trainer trainer.yaml
start: google/flan-t5-small # any causal or sequence-to-sequence model, by its name on the hub or its folder
strategies: all
rows: jsonl
# A model with billions of weights usually wants a lower learning rate, such as 2e-4.
train: python train.py --init {init} --rows {rows} --seed {seed} --out {out} --learning-rate 1e-3 --epochs 3
merge: python merge.py --out {out} {models}
score: python score.py --model {model} --splits {splits} --tasks {tasks} --rows {rows} --out {out}
scores: scores.json
metric: "{split}.{task}.exact_match" # or token_accuracy, or loss together with lower_is_better: true
resources: {gpus: 1, mem_mb: 8000} # for each job. A machine without a GPU uses its CPU
