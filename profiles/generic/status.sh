#!/bin/sh
# Print running, success or failed for the job id in $1. Without this, a job that the scheduler
# kills would be waited for for ever.
id=${1%%;*}
state=$(squeue --noheader --states=all --format=%T --jobs="$id" 2>/dev/null)
[ -n "$state" ] || state=$(sacct --noheader --allocations --parsable2 --format=State --jobs="$id" 2>/dev/null)
case "$state" in
COMPLETED) echo success ;;
PENDING | CONFIGURING | RUNNING | COMPLETING | SUSPENDED | REQUEUED) echo running ;;
*) echo failed ;;
esac
