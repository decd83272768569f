# taskorder order --trainer examples/trainer/trainer.yaml --strategies all --out results/example
tasks: [digits01, digits23, digits45, digits67, digits89]
train: python train.py --init {init} --tasks {tasks} --earlier {earlier} --seed {seed} --out {out}
merge: python merge.py --out {out} {models}
score: python score.py --model {model} --split {split} --tasks {tasks}
timeout: 300
resources: {mem_mb: 1000, runtime: 10}
