$schema: https://json-schema.org/draft/2020-12/schema
description: A trainer file. docs/reference/trainers.md explains each key.
type: object
additionalProperties: false
required: [train, score]
properties:
  tasks:
    type: array
    minItems: 2
    items:
      type: object # a bare name is read as {name: ...}
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, pattern: "^[^\\x00-\\x1f]+$", description: a name on one line}
        scale: {type: number, exclusiveMinimum: 0}
        weight: {type: number, minimum: 0}
        after: {type: array, items: {type: string}}
        lower_is_better: {type: boolean}
        train: {type: boolean}
        metric: &keys {anyOf: [{type: string}], description: a text. Put quotation marks around one that begins with a brace}
  train: &command
    anyOf: [{type: string}, {type: array, minItems: 1, items: {type: string}}]
    description: a command, or a list of its words. In a list, put quotation marks around a word that has braces
  score: *command
  merge: *command
  scores: *keys
  metric: *keys
  strategies: {type: array, minItems: 1, items: {type: string}}
  replay: {type: number, exclusiveMinimum: 0, maximum: 1}
  start: {type: string}
  rows: {enum: [parquet, jsonl]}
  lower_is_better: {type: boolean}
  inputs: {type: array, items: {type: string, minLength: 1}}
  resources:
    type: object
    propertyNames: {pattern: "^[A-Za-z_]\\w*$", description: a table of names such as mem_mb}
    properties:
      threads: &count {type: integer, minimum: 1}
      mem_mb: *count
      gpus: {type: integer, minimum: 0}
    additionalProperties: {type: [integer, string]}
  timeout: {type: number, exclusiveMinimum: 0}
