from taskorder.pipeline.plan.plan import CURRICULUM_FIGURES, CURRICULUM_TABLES
from taskorder.store.results import CURRICULUM_FRAMES

CURRICULUM = OUTPUT / "curriculum"


use rule simulate as train with:
    input:
        block_inputs("train", checked=False),
    wildcard_constraints:
        runs=r"[^/]+/[^/]+/examples-[^/]+",
        block=r"[^/]+",


rule curriculum:
    input:
        keyed("curriculum", lambda plan: plan.shard_files(plan.curricula)),
    output:
        [CURRICULUM / f"{frame}.parquet" for frame in CURRICULUM_FRAMES],
        [CURRICULUM / name for name in ("summary.csv", "provenance.json")],
        expand(CURRICULUM / "figures/{name}.{kind}", name=CURRICULUM_FIGURES, kind=["pdf", "png"]),
        expand(CURRICULUM / "tables/{name}.{kind}", name=CURRICULUM_TABLES, kind=["tex", "md"]),
        page=report(CURRICULUM / "report.html", caption=CAPTIONS / "page.rst", category="Curricula"),
        key=session.plan.key_file("curriculum"),
    log:
        LOGS / "curriculum.log",
    conda:
        ENV
    resources:
        mem_mb=growing(800),
        runtime=growing(10),
    params:
        job=keyed_job("curriculum"),
    shell:
        "step curriculum {output.key:q} {params.job:q} {input:q} 2>&1 | tee {log:q}"
