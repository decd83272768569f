$schema: https://json-schema.org/draft/2020-12/schema
description: The settings, after the preset is applied. config.yaml explains each.
type: object
additionalProperties: false
properties:
  preset: &text {type: string, minLength: 1}
  output: &folder {type: [string, "null"], pattern: "^[^{}]+$", description: a path without braces}
  seed: &natural {type: integer, minimum: 0}
  cell: &cell
    type: object
    additionalProperties: false
    properties:
      k: &count {type: integer, minimum: 1}
      ridge: &positive {type: number, exclusiveMinimum: 0}
      mu: &penalty {type: number, minimum: 0}
      lam: *positive
  scale: &scale {type: [boolean, string], enum: [true, false, auto]}
  datasets:
    type: array
    minItems: 1
    items:
      type: [string, object]
      additionalProperties: false
      required: [name]
      dependentRequired: {sha256: [url]}
      properties:
        name: *text
        path: *text
        url: *text
        sha256: {type: string, pattern: "^[0-9a-f]{64}$", description: 64 hexadecimal digits}
        task: *text
        target: *text
        features: &names {type: array, items: *text}
        exclude: *names
        categorical: *names
        loss: {type: string, enum: [squared, logistic]}
        missing: {type: string, enum: [refuse, drop]}
        decimal: {type: string, enum: [".", ","]}
        encoding: *text
        sheet: *text
        time: *text
        group: *text
        text: *text
        images: *text
        encoder: *text
        components: {type: integer, minimum: 1}
        classes_per_task:
          anyOf: [{type: integer}, {type: string}, {type: array}]
          description: a whole number, sizes as in [4, 3, 3], or groups of classes as in a+b,c+d
        first: *names
        scale: *scale
        cell: *cell
        max_repeats: *count
  require_all_datasets: &flag {type: boolean}
  orderers: &some_names {type: array, minItems: 1, items: *text}
  custom_orderers: &sources {type: object, additionalProperties: *text}
  learners: *some_names
  custom_learners: *sources
  trainer: {type: [string, array, "null"], minLength: 1, minItems: 1, items: *text}
  strategies: {type: [array, "null"], minItems: 1, items: *text}
  first: *names
  budget: {type: [integer, "null"], minimum: 1}
  changes: {type: [string, "null"], enum: [retrain, reuse, null]}
  splits: *count
  repeats: *count
  random_orders: *natural
  random_draws:
    anyOf: [{type: integer, minimum: 1}, {const: auto}]
    description: a whole number above 0, or auto
  protocol: {type: string, enum: [transfer, retention]}
  heads: {type: string, enum: [shared, task, class]}
  landscape: *natural
  held_out: {type: number, minimum: 0, exclusiveMaximum: 1}
  rounds: *count
  batch: {type: [integer, "null"], minimum: 1}
  targeted: *flag
  backward_transfer: *flag
  hyperparameters: {type: string, enum: [tune, fixed, sweep]}
  grid:
    type: object
    additionalProperties: false
    properties:
      k: {type: array, minItems: 1, items: *count}
      ridge: {type: array, minItems: 1, items: *positive}
      penalties:
        type: array
        minItems: 1
        items:
          type: object
          additionalProperties: false
          required: [mu, lam]
          properties: {mu: *penalty, lam: *positive}
  tuning:
    type: object
    additionalProperties: false
    properties:
      orderers: *some_names
      splits: *count
      repeats: *count
      attempt: *count
      sample: {type: boolean}
      measure: {type: string, enum: [last, mean]}
  baseline: *folder
  shards: *folder
  job_seconds: *positive
  curriculum:
    type: object
    additionalProperties: false
    properties:
      datasets: *some_names
      scorers: *some_names
      pacings: *some_names
      noise: {type: array, minItems: 1, items: {type: number, minimum: 0, exclusiveMaximum: 1}}
      updates: *count
      batch_size: *count
      hidden: *count
      models: {type: integer, minimum: 2}
      epochs: *count
  presets: {type: object}
