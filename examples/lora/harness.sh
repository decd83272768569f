#!/bin/sh
# Run lm-evaluation-harness on the base model or on an adapter for it: sh harness.sh BASE MODEL [ITS OPTIONS]
base=$1
model=$2
shift 2
if [ -f "$model/adapter_config.json" ]; then
  exec lm_eval --model_args "pretrained=$base,peft=$model" "$@"
fi
exec lm_eval --model_args "pretrained=$model" "$@"
