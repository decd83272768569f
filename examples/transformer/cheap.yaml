# A far smaller model as the stand-in: --orderer "rehearsal[stand_in=examples/transformer/cheap.yaml]"
start: google/bert_uncased_L-2_H-128_A-2
train: python finetune.py train --model {init} --rows {rows} --seed {seed} --out {out} --rate 5e-4
score: python finetune.py score --model {model} --rows {rows} --tasks {tasks}
