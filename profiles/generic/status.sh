#!/bin/sh
# Print running, success or failed for the job id in $1. Without this, a job that the scheduler
# kills would be waited for for ever. A job counts as failed only when the scheduler says that it has
# ended: called so in error, it would be submitted again beside itself.
export LC_ALL=C
id=${1%%;*}
case "$1" in *\;*) where=--clusters=${1#*;} ;; *) where=${2-} ;; esac # sbatch adds the cluster, if there are several
queue() { squeue --noheader --states=all --format=%T --jobs="$id" $where; }
last() { echo "$1" | grep -v -e '^CLUSTER:' -e '^REVOKED' | tail -n 1; }
# A job is REVOKED here if another cluster has it.
follow() { case "$where$1" in --federation*) ;; *REVOKED*) exec "$0" "$id" --federation ;; esac; }
if ! state=$(queue 2>/dev/null) || [ -z "$(last "$state")" ]; then
  if ! answer=$(queue 2>&1); then
    case "$answer" in *"Invalid job id"*) ;; *) echo running && exit ;; esac # no answer
  fi
  follow "$answer"
  if ! state=$(sacct --noheader --allocations --parsable2 --format=State --jobs="$id" $where 2>&1); then
    case "$state" in *disabled* | *"not found"*) state= ;; *) echo running && exit ;; esac
  fi
  follow "$state"
fi
case "$(last "$state")" in
COMPLETED) echo success ;;
# A preempted job that is queued again is PENDING or REQUEUED instead.
"" | BOOT_FAIL | CANCELLED* | DEADLINE | FAILED | NODE_FAIL | OUT_OF_MEMORY | PREEMPTED | TIMEOUT) echo failed ;;
*) echo running ;;
esac
