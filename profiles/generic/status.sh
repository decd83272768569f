#!/bin/sh
# Print running, success or failed for the job id in $1. Without this, a job that the scheduler
# kills would be waited for for ever. A job counts as failed only when the scheduler says that it has
# ended: called so in error, it would be submitted again beside itself.
export LC_ALL=C
id=${1%%;*}
forgotten=false
if ! state=$(squeue --noheader --states=all --format=%T --jobs="$id" 2>/dev/null) || [ -z "$state" ]; then
  if ! answer=$(squeue --noheader --states=all --format=%T --jobs="$id" 2>&1); then
    case "$answer" in *"Invalid job id"*) ;; *) echo running && exit ;; esac # no answer
  fi
  forgotten=true
  if ! state=$(sacct --noheader --allocations --parsable2 --format=State --jobs="$id" 2>&1); then
    case "$state" in *disabled* | *"not found"*) state= ;; *) echo running && exit ;; esac
  fi
fi
case "$(echo "$state" | tail -n 1)" in
COMPLETED) echo success ;;
"" | BOOT_FAIL | CANCELLED* | DEADLINE | FAILED | NODE_FAIL | OUT_OF_MEMORY | TIMEOUT) echo failed ;;
PREEMPTED | REVOKED) if $forgotten; then echo failed; else echo running; fi ;; # it may yet be queued again
*) echo running ;;
esac
