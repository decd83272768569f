# A shard's folder is named after a hash of all that its numbers depend on. So an edit asks for
# new files, with or without .snakemake/, and time stamps play no part: every input is `ancient`.

# A chosen cell stands. Once its file exists no rule claims it, so a new sweep cannot move it.
UNCHOSEN = {case.choice.stem: case for case in plan.cases if case.choice and not case.choice.exists()}
COMPILED = {case.compiled.name: case.name for case in plan.cases}


rule compile:
    output:
        plan.shards / "compiled/{learner}",
    log:
        LOGS / "compile/{learner}.log",
    priority: 2
    conda:
        ENV
    resources:
        mem_mb=growing(800),
        runtime=growing(10),
    params:
        job=lambda w: plan.cast.job(COMPILED[w.learner]),
    shell:
        "step compile {output:q} {params.job:q} 2>&1 | tee {log:q}"


rule simulate:
    input:
        lambda w: [ancient(str(path)) for path in plan.find(w.series).series.inputs],
    output:
        plan.shards / "{series}/{block}.parquet",
    log:
        LOGS / "{series}/{block}.log",
    wildcard_constraints:
        series=r"[^/]+/[^/]+/(final|spread)-[^/]+",
        block=r"[^/]+",
    conda:
        ENV
    resources:
        mem_mb=growing(lambda w: plan.needs(w.series, w.block).megabytes),
        runtime=growing(lambda w: plan.needs(w.series, w.block).minutes),
    params:
        job=lambda w: plan.find(w.series).series.job,
    shell:
        "step run {output:q} {params.job:q} 2>&1 | tee {log:q}"


use rule simulate as sweep with:
    wildcard_constraints:
        series=r"[^/]+/[^/]+/tuning-[^/]+",
        block=r"[^/]+",
    priority: 1


use rule simulate as references with:
    wildcard_constraints:
        series=r"[^/]+/[^/]+/reference-[^/]+",
        block=r"[^/]+",


rule choose:
    input:
        lambda w: plan.shard_files(UNCHOSEN[w.case].deciding),
    output:
        plan.shards / "chosen/{case}.json",
    log:
        LOGS / "choose/{case}.log",
    wildcard_constraints:
        case=only(UNCHOSEN),
    priority: 2
    localrule: True
    conda:
        ENV
    params:
        job=lambda w: plan.job,
    shell:
        "step choose {output:q} {params.job:q} 2>&1 | tee {log:q}"
