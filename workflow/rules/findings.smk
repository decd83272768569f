# `make findings` runs the presets behind the findings, and then this.
rule findings:
    input:
        studies,
    output:
        FINDINGS,
    log:
        LOGS / "findings.log",
    conda:
        ENV
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        key=lambda w: json.dumps(step_hash("findings")),
    shell:
        "step findings {output:q} {params.key:q} {input:q} 2>&1 | tee {log:q}"
