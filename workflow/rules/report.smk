from taskorder.store.results import FRAMES

CAPTIONS = Path(workflow.basedir, "workflow/report")


rule gather:
    input:
        lambda w: plan.shard_files(plan.runs),
        [case.choice for case in plan.cases if case.choice],
        stamp=stamp(plan.output / "summary.csv", plan.key("gather")),
    output:
        frames=[plan.output / f"{frame}.parquet" for frame in FRAMES],
        summary=report(plan.output / "summary.csv", caption=CAPTIONS / "summary.rst", category="Tables"),
        provenance=plan.output / "provenance.json",
    log:
        LOGS / "gather.log",
    conda:
        ENV
    resources:
        mem_mb=growing(lambda w: plan.gathering.megabytes),
        runtime=growing(lambda w: plan.gathering.minutes),
    params:
        job=lambda w: plan.job,
    shell:
        "step gather {input.stamp:q} {params.job:q} 2>&1 | tee {log:q}"


rule figures:
    input:
        list(rules.gather.output),
        stamp=stamp(plan.output / "report.html", plan.key("figures")),
    output:
        [
            report(plan.output / f"figures/{name}.png", caption=CAPTIONS / f"{name}.rst", category="Figures")
            for name in plan.figures
        ],
        [plan.output / f"figures/{name}.pdf" for name in plan.figures],
        [
            report(plan.output / f"tables/{name}.{kind}", caption=CAPTIONS / f"{name}.rst", category="Tables")
            for name in ("table1", "table2", "learners")
            for kind in ("tex", "md")
        ],
        page=report(plan.output / "report.html", caption=CAPTIONS / "page.rst", category="Report"),
    log:
        LOGS / "figures.log",
    conda:
        ENV
    resources:
        mem_mb=growing(800 + 20 * len(plan.datasets)),
        runtime=growing(10 + len(plan.datasets)),
    params:
        job=lambda w: plan.job,
    shell:
        "step figures {input.stamp:q} {params.job:q} 2>&1 | tee {log:q}"
