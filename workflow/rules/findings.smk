import json

from taskorder.fingerprint import code_hash

STUDIES = expand("results/paper{study}", study=["", "_all", "_variants", "_penalties", "_rounds", "_demo_cell"])


# `make findings` runs these presets, and then this.
rule findings:
    input:
        expand("{folder}/provenance.json", folder=STUDIES),
        stamp=stamp(Path("results/findings"), code_hash("studies.paper.findings")),
    output:
        directory("results/findings"),
    log:
        LOGS / "findings.log",
    conda:
        ENV
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        job=json.dumps(STUDIES),
    shell:
        "step findings {output:q} {params.job:q} 2>&1 | tee {log:q}"
