from taskorder.pipeline.fingerprint import code_hash


# `make findings` runs these presets, and then this.
rule findings:
    input:
        expand("results/paper{study}/provenance.json", study=["", "_variants", "_penalties", "_rounds", "_demo_cell"]),
        stamp=stamp(Path("results/findings"), code_hash("report.findings")),
    output:
        directory("results/findings"),
    log:
        LOGS / "findings.log",
    conda:
        ENV
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    shell:
        "step findings {output:q} null 2>&1 | tee {log:q}"
