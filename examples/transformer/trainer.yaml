# taskorder order clinc150 --trainer examples/transformer/trainer.yaml --heads class --strategies all --out results/transformer
start: sentence-transformers/all-MiniLM-L6-v2 # or a larger text encoder, by its name or its folder
tasks: [banking, home, travel, work]
train: python finetune.py train --model {init} --rows {rows} --seed {seed} --out {out} --layers 2 --epochs 1
merge: python finetune.py merge --out {out} --models {models}
score: python finetune.py score --model {model} --rows {rows} --tasks {tasks}
resources: {mem_mb: 4000, runtime: 30} # on a cluster, add gpus: 1
