from taskorder.store.results import CURRICULUM_FRAMES

COURSE = plan.output / "curriculum"


use rule simulate as train with:
    wildcard_constraints:
        series=r"[^/]+/[^/]+/lesson-[^/]+",
        block=r"[^/]+",


rule curriculum:
    input:
        lambda w: plan.shard_files(plan.lessons),
        stamp=stamp(COURSE / "report.html", plan.key("curriculum")),
    output:
        [COURSE / f"{frame}.parquet" for frame in CURRICULUM_FRAMES],
        [COURSE / name for name in ("summary.csv", "provenance.json")],
        expand(COURSE / "figures/{name}.{kind}", name=["gains", "agreement"], kind=["pdf", "png"]),
        expand(COURSE / "tables/{name}.{kind}", name=["curricula", "intrinsic"], kind=["tex", "md"]),
        page=report(COURSE / "report.html", caption=CAPTIONS / "page.rst", category="Curricula"),
    log:
        LOGS / "curriculum.log",
    conda:
        ENV
    resources:
        mem_mb=growing(800),
        runtime=growing(10),
    params:
        job=lambda w: plan.job,
    shell:
        "step curriculum {input.stamp:q} {params.job:q} 2>&1 | tee {log:q}"
