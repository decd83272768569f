# Every key, with its default. docs/reference/configuration.md says more.
# Override here, with --configfile FILE, or with --config KEY=VALUE.

preset: quick # one of `presets` below, laid over these defaults
output: null # the result folder; null means results/<preset>
seed: 0

# A name from `taskorder list`, or your own: {name: sales, path: sales.csv, task: shop, target: units}
datasets:
  - {name: facial_expression, max_repeats: 1} # many features make each run slow
  - land_mine
  - london_schools
  - computer_survey
  - {name: synthetic, max_repeats: 2}
require_all_datasets: false # true: a data set that cannot be had is an error

# Each has its own grid and its own panel: one from `taskorder list`, or your own. A parameter in the
# name, as in random_effects[tau=0.1], is not tuned. An orderer that needs more than a learner offers is skipped for it.
learners: [ella]
custom_learners: {} # names for your own, such as {mine: my_learner.py:Mine}

trainer: null # a trainer.yaml: your own commands train and score, in place of `learners`. It implies the preset trainer. A list compares several
strategies: null # with a trainer: all, or some of mixed, merged, replay, sequence, averaged and reviewed; null means the trainer's own
budget: null # with a trainer, the most trainings; null means 3 for each task, and those of any further strategy
changes: null # with a trainer, retrain or reuse: your answer when a run stops because a file may have changed the scores

# Random always runs. Parameters go in the name, as in qr[classes=5] or diversity[reverse=true].
orderers:
  - random
  - random_control
  - infomax
  - diversity
  - diversity_pp
  - qr
  - minimal_loss
  - minimal_loss_pool
  - lookahead
custom_orderers: {} # names for your own, such as {hardest: my_orderers.py:hardest}

splits: 10 # of each task's rows into training and test; below 10 there are no verdicts
repeats: 10 # for each split: draws of the pool, and of whatever the learner draws
random_orders: 10 # for each split: orders of one pool, for the spread; 0 leaves it out
random_draws: 1 # for each repeat: orders that Random and random_control learn; auto is 30 for ELLA on the paper's data sets

protocol: transfer # transfer: how soon are new tasks served? retention: how much of each task is left at the end?
heads: shared # where tasks differ in their classes: one shared head, one for each task, or one over every class
landscape: 1000 # under retention, task trainings for each split and repeat: every order, or a sample; 0 leaves it out

# These five, random_orders and random_draws are for the transfer protocol.
held_out: 0.5 # the share of tasks that are scored and never learned; 0 scores the pool itself
rounds: 1 # each task's training rows arrive in this many chunks
batch: null # tasks arrive this many at a time; null means all at once
targeted: false # true: the goal is one held-out task, whose training rows orderers may see
backward_transfer: false # true: also follow the tasks already learned

scale: auto # standardise on the training rows: true, false, or auto (all but split_*, and the shipped sets under ELLA)

hyperparameters: tune # tune, fixed (`cell`, or defaults), or sweep (tune, and run every orderer on the grid)
cell: {k: 3, ridge: 1, mu: e^-5, lam: e^-5} # this and `grid` are ELLA's
grid:
  k: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  ridge: [e^-5, e^-3, e^-1, e^1]
  penalties:
    - {mu: 1, lam: e^-5} # the paper's
    - {mu: e^-5, lam: e^-5}
    - {mu: e^-12, lam: e^-10} # the ELLA authors' demo
tuning:
  orderers: [random] # the setting that does best on average under these orderers wins
  measure: last # the score at the last step, or its mean over all steps
  splits: 4
  repeats: 1
  sample: false # true: tune on at most 200 tasks of 1,000 rows, as `order` and `compare` do
  attempt: 1 # raise this to tune again

baseline: null # a result folder: take its hyperparameters, and its curves wherever they would come out the same
shards: null # where finished runs are kept; null means <output>/shards
job_seconds: 30 # the aim for one job's length; it changes no number

curriculum: # for `snakemake curriculum`, which takes `splits` as its number of seeds
  datasets: [digits, land_mine] # digits, or any classification set under `datasets`, with its tasks pooled
  scorers: [mahalanobis, density, noise, entropy, teacher, self_paced, self_taught]
  pacings: [root, fixed_exponential, baby_steps]
  noise: [0, 0.2] # shares of the training labels that are made wrong
  updates: 200
  batch_size: 32
  hidden: 32
  models: 5 # for the intrinsic order: this many networks,
  epochs: 12 # trained for this long

presets:
  quick:
    orderers: [random, random_control, infomax, diversity, qr, minimal_loss, lookahead]
    splits: 20
    repeats: 5
    random_orders: 5
    random_draws: auto

  compare: {} # the defaults above, from which `taskorder compare` starts

  trainer: # it takes a data set only if you name one, and `repeats` is the most seeds that a budget may buy
    protocol: retention
    orderers: [rehearsal]
    splits: 1

  retention:
    protocol: retention
    datasets: [split_digits, split_fashion]
    learners: [network, "network[method=ewc]", "network[method=replay]", linear]
    orderers: [periphery_to_core, max_path, max_residual, rehearsal, "rehearsal[reverse=true]"]
    repeats: 2
    tuning: {splits: 10, repeats: 2}

  retention_shared: &every_method # every method by every orderer that fits it; one preset for each kind of head
    protocol: retention
    datasets: [split_digits, split_fashion]
    learners: [network, "network[method=l2]", "network[method=ewc]", "network[method=replay]", linear]
    orderers:
      - random_control
      - largest_first
      - qr
      - periphery_to_core
      - max_path
      - max_residual
      - max_residual[by=error]
      - curriculum[scorer=teacher]
      - lookahead
      - rehearsal
      - rehearsal[reverse=true]
    splits: 20
    repeats: 2
    tuning: {splits: 10, repeats: 2}

  retention_task:
    <<: *every_method
    heads: task

  retention_class:
    <<: *every_method
    heads: class

  pretrained_shared: &frozen_features # these three need the extra `pretrained`
    protocol: retention
    datasets: [clinc150, banking77, omniglot]
    learners: [network, "network[method=ewc]", "network[method=replay]", linear]
    orderers: ["rehearsal[budget=30]"]
    repeats: 2
    landscape: 100

  pretrained_task:
    <<: *frozen_features
    heads: task

  pretrained_class:
    <<: *frozen_features
    heads: class

  tables: # scripts/r_tables.py writes the last three
    datasets:
      - land_mine
      - london_schools
      - computer_survey
      - name: Exam
        path: resources/Exam.csv
        task: school
        target: normexam
        features: [standLRT, sex, intake, vr, schgend, schavg]
        categorical: [intake, vr]
      - {name: radon, path: resources/radon.csv, task: county, target: log.radon, features: [basement, uranium]}
      - name: Contraception
        path: resources/Contraception.csv
        task: district
        target: use
        features: [age, livch, urban]
        categorical: [livch]
    learners: [ella, random_effects]
    orderers: [random_control, largest_first, max_path, qr, diversity, lookahead]
    splits: 20
    repeats: 10
    random_orders: 0
    tuning: {splits: 10}

  learners: # every learner by every orderer that fits it
    datasets: [land_mine, london_schools, computer_survey]
    learners:
      - ella
      - ella[update=incremental]
      - ella[update=svd]
      - ella[update=dual]
      - random_effects
      - linear
      - network[rate=0.03,steps=10] # a copy is trained at every score; at 0.1 it can diverge on London Schools
      - perceptron
      - perceptron[labels=active]
      - perceptron[relations=logdet]
      - perceptron[labels=active,relations=logdet]
      - perceptron[relations=von_neumann]
      - perceptron[relations=covariance]
      - perceptron[relations=none]
      - go_mtl
    orderers:
      - random_control
      - infomax
      - diversity
      - diversity_pp
      - qr
      - minimal_loss
      - minimal_loss_pool
      - lookahead[sample=20] # the network's full lookahead would take hours
      - periphery_to_core
      - max_path
      - max_residual
      - rehearsal
      - largest_first
      - curriculum[scorer=teacher]
    repeats: 2
    random_orders: 0

  all_learned: # no task is held out, as in the figures of Ruvolo and Eaton (2013)
    datasets: [land_mine, london_schools]
    learners: [ella, go_mtl, "perceptron[relations=logdet]"]
    orderers: [random]
    held_out: 0
    splits: 20
    repeats: 5
    random_orders: 0
    tuning: {splits: 10}

  paper: &paper
    datasets: [facial_expression, land_mine, london_schools, computer_survey]
    orderers: [random, infomax, diversity, qr, minimal_loss, lookahead]
    splits: 20
    repeats: 1000
    random_orders: 50
    hyperparameters: sweep
    tuning:
      orderers: [random, infomax, diversity, qr, minimal_loss]
      splits: 10

  paper_all: # the same splits and hyperparameters, with the other rivals too
    <<: *paper
    shards: results/paper/shards
    hyperparameters: tune
    repeats: 100
    random_orders: 0
    orderers: [random_control, infomax, diversity, diversity_pp, qr, minimal_loss, minimal_loss_pool, lookahead]

  # Those below test how far the paper preset's verdicts depend on what the paper leaves open.
  paper_variants:
    <<: *paper
    shards: results/paper/shards
    hyperparameters: tune
    repeats: 100
    random_orders: 0
    orderers:
      - infomax
      - diversity
      - minimal_loss
      - lookahead
      - oracle
      - qr
      - qr[classes=2]
      - qr[classes=5]
      - qr[standardize=false]
      - periphery_to_core
      - max_path
      - largest_first

  paper_penalties:
    <<: *paper
    shards: results/paper/shards
    hyperparameters: tune
    repeats: 100
    random_orders: 0
    orderers: [infomax, diversity, qr, minimal_loss]
    grid:
      penalties: [{mu: 1, lam: e^-5}]

  paper_rounds:
    <<: *paper
    baseline: results/paper
    rounds: 3
    orderers: [infomax, diversity, qr, minimal_loss]
    repeats: 10
    random_orders: 0

  paper_first_rule: # what tuning chooses by the mean over the curve, with no limit on k
    datasets:
      - {name: land_mine, cell: {k: 10, ridge: e^1, mu: e^-12, lam: e^-10}}
      - {name: london_schools, cell: {k: 2, ridge: e^-1, mu: e^-12, lam: e^-10}}
      - {name: computer_survey, cell: {k: 2, ridge: e^1, mu: e^-5, lam: e^-5}}
    shards: results/paper/shards
    splits: 20
    repeats: 100
    random_orders: 0
    tuning: {splits: 10}
    orderers: [infomax, diversity, qr, minimal_loss]

  paper_demo_cell: # Land Mine at the settings of the ELLA authors' demo
    datasets: [land_mine]
    hyperparameters: fixed
    cell: {k: 2, ridge: e^-5, mu: e^-12, lam: e^-10}
    splits: 20
    repeats: 100
    random_orders: 0
    orderers: [random_control, infomax, diversity, diversity_pp, qr, minimal_loss, minimal_loss_pool, lookahead, oracle]
