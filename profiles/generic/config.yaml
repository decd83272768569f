# snakemake --profile profiles/generic
# For any scheduler: put your own in the three commands. The submit command must print the job's id.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  mkdir -p .snakemake/cluster_logs && sbatch --parsable --output=.snakemake/cluster_logs/%j.log
  --nodes=1 --mem={resources.mem_mb} --time={resources.runtime} --cpus-per-task={threads}
  $(test {resources.gpu} = 0 || echo --gpus={resources.gpu})
  $(test "{resources.slurm_partition}" = default || echo "--partition={resources.slurm_partition}")
  $(test "{resources.slurm_account}" = default || echo "--account={resources.slurm_account}")
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: cancel.sh
jobs: 200
retries: 2
latency-wait: 60
default-resources:
  mem_mb: 1000
  runtime: 10
  gpu: 0
  slurm_partition: default
  slurm_account: default
