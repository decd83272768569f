from taskorder.pipeline.curriculum_plan import CurriculumPlan
from taskorder.results import CURRICULUM_FRAMES

course = CurriculumPlan(plan)


rule train:
    input:
        lambda w: [ancient(path)] if (path := course.lessons[w.lesson]["prepared"]) else [],
    output:
        course.shards / "{lesson}/{block}.parquet",
    log:
        LOGS / "curriculum/{lesson}/{block}.log",
    wildcard_constraints:
        block=r"[^/]+",
    conda:
        ENV
    resources:
        mem_mb=growing(lambda w: course.needs(w.lesson).megabytes),
        runtime=growing(lambda w: course.needs(w.lesson).minutes),
    params:
        job=lambda w: course.job(w.lesson),
    shell:
        "step train {output:q} {params.job:q} 2>&1 | tee {log:q}"


rule curriculum:
    input:
        lambda w: [file for lesson in course.lessons for file in course.shard_files(lesson)],
        stamp=stamp(course.output / "report.html", course.key),
    output:
        [course.output / f"{frame}.parquet" for frame in CURRICULUM_FRAMES],
        [course.output / name for name in ("summary.csv", "provenance.json")],
        expand(course.output / "figures/{name}.{kind}", name=["gains", "agreement"], kind=["pdf", "png"]),
        expand(course.output / "tables/{name}.{kind}", name=["curricula", "intrinsic"], kind=["tex", "md"]),
        page=report(course.output / "report.html", caption=CAPTIONS / "page.rst", category="Curricula"),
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
