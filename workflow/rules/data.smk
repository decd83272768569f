# Prepared files carry a hash of their source in their name. One that exists is therefore final,
# and no rule claims it: it stands even after its raw file has gone.
UNPREPARED = {d.prepared.stem: d for d in plan.datasets if not d.prepared.exists()}
WANTED = {d.file: d for d in UNPREPARED.values() if d.urls and not d.raw.exists()}


rule download:
    output:
        "resources/raw/{file}",
    log:
        LOGS / "download/{file}.log",
    wildcard_constraints:
        file=only(WANTED),
    localrule: True  # compute nodes need no network
    conda:
        ENV
    params:
        job=lambda w: WANTED[w.file].job,
    shell:
        "step download {output:q} {params.job:q} 2>&1 | tee {log:q}"


rule prepare:
    input:
        lambda w: [str(raw)] if (raw := UNPREPARED[w.dataset].raw) else [],
    output:
        "resources/prepared/{dataset}.parquet",
    log:
        LOGS / "prepare/{dataset}.log",
    wildcard_constraints:
        dataset=only(UNPREPARED),
    conda:
        ENV
    resources:
        mem_mb=growing(lambda w: UNPREPARED[w.dataset].megabytes),
        runtime=growing(15),
    params:
        job=lambda w: UNPREPARED[w.dataset].job,
    shell:
        "step prepare {output:q} {params.job:q} 2>&1 | tee {log:q}"
