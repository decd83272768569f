# taskorder order --trainer examples/trainer/trainer.yaml --budget 15 --out results/example
tasks: [0 or 1, 2 or 3, 4 or 5, 6 or 7, 8 or 9]
train: python train.py --init {init} --task {task} --seed {seed} --out {out}
score: python score.py --model {model} --split {split} --tasks {tasks}
timeout: 300
resources: {mem_mb: 1000, runtime: 10}
