# A shard's folder is named after a hash of all that its numbers depend on. So an edit asks for
# new files, with or without .snakemake/, and time stamps play no part: every input is `ancient`.

# A chosen cell stands. Once its file exists no rule claims it, so a new sweep cannot move it.
UNCHOSEN = {path.stem: name for name, path in plan.choices.items() if not path.exists()}


rule compile:
    output:
        plan.compiled,
    log:
        LOGS / "compile.log",
    priority: 2
    conda:
        ENV
    resources:
        mem_mb=growing(800),
        runtime=growing(10),
    shell:
        "step compile {output:q} null 2>&1 | tee {log:q}"


rule simulate:
    input:
        lambda w: [ancient(str(path)) for path in (*plan.find(w.series).inputs, plan.compiled)],
    output:
        plan.shards / "{series}/{block}.parquet",
    log:
        LOGS / "{series}/{block}.log",
    wildcard_constraints:
        series=r"[^/]+/[^/]+/(final|spread)-\w+",
        block=r"[^/]+",
    conda:
        ENV
    resources:
        mem_mb=growing(lambda w: plan.needs(w.series, w.block).megabytes),
        runtime=growing(lambda w: plan.needs(w.series, w.block).minutes),
    params:
        job=lambda w: plan.find(w.series).job,
    shell:
        "step simulate {output:q} {params.job:q} 2>&1 | tee {log:q}"


use rule simulate as sweep with:
    wildcard_constraints:
        series=r"[^/]+/[^/]+/tuning-\w+",
        block=r"[^/]+",
    priority: 1


rule choose:
    input:
        lambda w: plan.shard_files(plan.tuning_series(UNCHOSEN[w.dataset])),
    output:
        plan.shards / "chosen/{dataset}.json",
    log:
        LOGS / "choose/{dataset}.log",
    wildcard_constraints:
        dataset=only(UNCHOSEN),
    priority: 2
    localrule: True
    conda:
        ENV
    params:
        job=lambda w: plan.job,
    shell:
        "step choose {output:q} {params.job:q} 2>&1 | tee {log:q}"
