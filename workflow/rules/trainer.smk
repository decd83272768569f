# With a trainer, each prefix is a job. Checkpoints and scores are not its outputs, so Snakemake never removes them.
# An output only marks a job of this run as done.


rule training:
    input:
        source_jobs,
    output:
        rounds.root / "{round}/{state}",
    log:
        rounds.root / "{round}/{state}.log",
    wildcard_constraints:
        round=r"\w+/\d+",
        state=r"[0-9a-f]{16}",
    priority: lambda wildcards: rounds.priority(wildcards.round, wildcards.state)
    retries: 0  # a second try would exceed the budget
    conda:
        ENV
    threads: (session.plan.threads or 1) if TRAINER else 1
    resources:
        **(session.plan.job_resources if TRAINER else {}),
        gpu_slots=lambda wildcards: min(1, len(gpu_slots())),
    params:
        job=training_job,
    shell:
        "step training {output:q} {params.job:q} 2>&1 | tee {log:q}"


# What the next round trains is known only once this one is scored.
checkpoint round:
    input:
        lambda w: [rounds.root / w.round / state for state in rounds.steps(w.round)],
    output:
        touch(rounds.root / "{round}.done"),
    wildcard_constraints:
        round=r"\w+/\d+",
    localrule: True
