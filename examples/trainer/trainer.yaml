# taskorder order --trainer examples/trainer/trainer.yaml --strategies all --out results/example
tasks: [0 or 1, 2 or 3, 4 or 5, 6 or 7, 8 or 9]
train: python train.py --init {init} --tasks {tasks} --earlier {earlier} --seed {seed} --out {out}
merge: python merge.py --out {out} {models}
score: python score.py --model {model} --split {split} --tasks {tasks}
timeout: 300
resources: {mem_mb: 1000, runtime: 10}
