# A shard's folder is named after a hash of all that its numbers depend on. So an edit asks for
# new files, with or without .snakemake/.


rule simulate:
    input:
        block_inputs("check", "sweep", "choose", "simulate"),
    output:
        SHARDS / "{runs}/{block}.parquet",
    log:
        LOGS / "{runs}/{block}.log",
    wildcard_constraints:
        runs=r"[^/]+/[^/]+/(final|spread|landscape|joint)-[^/]+",
        block=r"[^/]+",
    conda:
        ENV
    resources:
        mem_mb=growing(lambda w: plan().needs(w.runs, w.block).megabytes),
        runtime=growing(lambda w: plan().needs(w.runs, w.block).minutes),
    params:
        step=lambda w: runs(w).STEP,
        job=lambda w: runs(w).job,
    shell:
        "step {params.step} {output:q} {params.job:q} 2>&1 | tee {log:q}"


use rule simulate as sweep with:
    input:
        block_inputs("check", "sweep"),
    wildcard_constraints:
        runs=r"[^/]+/[^/]+/tuning-[^/]+",
        block=r"[^/]+",
    priority: 1


use rule simulate as references with:
    input:
        block_inputs("check", "references"),
    wildcard_constraints:
        runs=r"[^/]+/[^/]+/reference-[^/]+",
        block=r"[^/]+",


rule choose:
    input:
        sweep_shards,
    output:
        SHARDS / "chosen/{case}.json",
    log:
        LOGS / "choose/{case}.log",
    priority: 2
    localrule: True
    conda:
        ENV
    params:
        job=lambda w: json.dumps(plan().arguments),
    shell:
        "step choose {output:q} {params.job:q} {input:q} 2>&1 | tee {log:q}"


# What must be run in full is known only once the samples of a baseline from other code are run again.
checkpoint recheck:
    input:
        samples,
    output:
        SHARDS / "rechecked/{key}",
    log:
        LOGS / "recheck/{key}.log",
    localrule: True
    conda:
        ENV
    params:
        job=lambda w: json.dumps(plan().arguments),
    shell:
        "step recheck {output:q} {params.job:q} {input:q} 2>&1 | tee {log:q}"
