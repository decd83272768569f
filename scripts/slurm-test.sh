#!/usr/bin/env bash
# Start a SLURM of one node on loopback, run a small benchmark through both shipped profiles, compare
# the numbers with a local run, run the guide on clusters and the example trainer, preempt and cancel jobs,
# and stop it again. It kills a job that takes more memory than it asked for. Needs root, and Debian's slurm-wlm and munge.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
conf=${SLURM_TEST_CONF:-/etc/slurm/slurm.conf} # the plugin drops SLURM_CONF, so only the default place works
mark="# Written by taskorder's slurm-test.sh, and removed when it ends."

if [ -e "$conf" ] && [ "$(head -n 1 "$conf")" != "$mark" ]; then
  echo "$conf is another SLURM's configuration, and is left alone. Run this on a machine without one." >&2
  exit 1
fi
work=$(mktemp -d)
chmod 755 "$work"
daemons=()
stop() {
  [ ${#daemons[@]} -eq 0 ] || { kill "${daemons[@]}" || true; wait; }
  rm -rf "$conf" "$work"
}
trap stop EXIT
cd "$work"

mkdir -p state spool "$(dirname "$conf")"
cat >"$conf" <<CONF
$mark
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=1
JobAcctGatherParams=OverMemoryKill
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
SelectType=select/cons_tres
MinJobAge=43200
SlurmdParameters=config_overrides
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=again Nodes=ALL PreemptMode=REQUEUE State=UP
PartitionName=urgent Nodes=ALL PriorityTier=2 State=UP
CONF
(umask 077 && head -c 128 /dev/urandom >munge.key)
munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
  --pid-file="$work/munged.pid" --seed-file="$work/munge.seed" >munged.log 2>&1 &
daemons+=($!)
for _ in $(seq 50); do [ -S munge.socket ] && break || sleep 0.2; done
slurmctld -D >slurmctld.log 2>&1 &
daemons+=($!)
slurmd -D >slurmd.log 2>&1 &
daemons+=($!)
for _ in $(seq 60); do [ "$(sinfo -h -o %t 2>/dev/null)" = idle ] && break || sleep 0.5; done
[ "$(sinfo -h -o %t)" = idle ] || { tail ./*.log; exit 1; }

PATH="$root/.venv/bin:$PATH"
run() {
  mkdir "$1"
  cat >"$1/config.yaml" <<CONFIG
{datasets: [synthetic], orderers: [lookahead], splits: 2, repeats: 2, random_orders: 0,
 grid: {k: [2, 3], ridge: [1], penalties: [{mu: 0.01, lam: 0.01}]}}
CONFIG
  (cd "$1" && timeout 900 taskorder run "${@:2}" >run.log 2>&1) || { tail -n 40 "$1/run.log"; exit 1; }
}
export NUMBA_CACHE_DIR=$work/kernels # so the first jobs compile
run generic --profile generic --seconds-between-status-checks 2 --retries 0
run local --cores 2
run slurm --profile slurm --slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 \
  --seconds-between-status-checks 2
for profile in slurm generic; do
  cmp local/results/quick/summary.csv $profile/results/quick/summary.csv
done
mkdir guide
cp -r "$root"/{Snakefile,config.yaml,workflow,profiles,envs,examples} guide
ln -s "$root/src" guide
python "$root/tests/docs/examples.py" "$root/docs/guides/run-on-a-cluster.md" guide
cp -r "$root/examples/trainer" .
cd trainer # here, no folder has a profile's name
sed -i 's/^tasks: .*/tasks: [digits01, digits23]/' trainer.yaml
timeout 900 taskorder run --profile generic --seconds-between-status-checks 2 \
  --config trainer=trainer.yaml strategies=all budget=10 >trainer.log 2>&1 || { tail -n 40 trainer.log; exit 1; }
[ "$(find results/trainer -name weights.npz | wc -l)" -le 2 ] # the winner's and the best order's
[ "$(tail -n +2 results/trainer/summary.csv | sed 's/.*,//' | sort -u | wc -l)" -eq 5 ] # all strategies but reviewed
finished=$(squeue -h -t COMPLETED | wc -l)
[ "$finished" -ge 20 ]

cp -r "$root/profiles/generic" "my profile"
becomes() { for _ in $(seq 120); do [ "$(squeue -h -t all -o %T -j "$1")" = "$2" ] && return || sleep 0.5; done; exit 1; }
submit() { sbatch --parsable --output=/dev/null --mem=100 --wrap="sleep 600" "$@"; }
lost=$(submit) kept=$(submit --partition=again)
becomes "$lost" RUNNING && becomes "$kept" RUNNING
urgent=$(submit --partition=urgent --cpus-per-task=2)
becomes "$lost" PREEMPTED
[ "$("my profile/status.sh" "$lost") $("my profile/status.sh" "$kept")" = "failed running" ]
"my profile/cancel.sh" "$kept" "$urgent"
becomes "$kept" CANCELLED && becomes "$urgent" CANCELLED
echo "$finished jobs went through SLURM, and both profiles gave the numbers of the local run."
