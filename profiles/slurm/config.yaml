# snakemake --profile profiles/slurm
# Every rule sets its own memory and time, and doubles both on a retry.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
default-resources:
  mem_mb: 1000
  runtime: 10
  # slurm_account: my_account
  # slurm_partition: my_partition
