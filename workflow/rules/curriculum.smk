from taskorder.pipeline.plan import CURRICULUM_FIGURES, CURRICULUM_TABLES
from taskorder.store.results import CURRICULUM_FRAMES

COURSE = OUTPUT / "curriculum"


use rule simulate as train with:
    input:
        block_inputs("train", checked=False),
    wildcard_constraints:
        series=r"[^/]+/[^/]+/lesson-[^/]+",
        block=r"[^/]+",


rule curriculum:
    input:
        keyed("curriculum", lambda plan: plan.shard_files(plan.lessons)),
    output:
        [COURSE / f"{frame}.parquet" for frame in CURRICULUM_FRAMES],
        [COURSE / name for name in ("summary.csv", "provenance.json")],
        expand(COURSE / "figures/{name}.{kind}", name=CURRICULUM_FIGURES, kind=["pdf", "png"]),
        expand(COURSE / "tables/{name}.{kind}", name=CURRICULUM_TABLES, kind=["tex", "md"]),
        page=report(COURSE / "report.html", caption=CAPTIONS / "page.rst", category="Curricula"),
        key=session.plan.key_file("curriculum"),
    log:
        LOGS / "curriculum.log",
    conda:
        ENV
    resources:
        mem_mb=growing(800),
        runtime=growing(10),
    params:
        job=lambda w: json.dumps({"plan": session.plan.arguments, "key": session.plan.key("curriculum")}),
    shell:
        "step curriculum {output.key:q} {params.job:q} {input:q} 2>&1 | tee {log:q}"
