from taskorder.results import FRAMES

CAPTIONS = Path(workflow.basedir, "workflow/report")


# Each of these rules also makes a stamp, named after a hash of its settings and code, and removes
# its older stamps. So an edit is noticed without .snakemake/ too.
rule gather:
    input:
        lambda w: plan.shard_files(plan.series.values()),
        list(plan.choices.values()),
    output:
        stamp=plan.stamp("gather"),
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
        job=plan.job,
    shell:
        "{JOB} gather {output.stamp:q} {params.job:q} 2>&1 | tee {log:q}"


rule figures:
    input:
        rules.gather.output,
    output:
        [
            report(plan.output / f"figures/{name}.png", caption=CAPTIONS / f"{name}.rst", category="Figures")
            for name in plan.figures
        ],
        [plan.output / f"figures/{name}.pdf" for name in plan.figures],
        [
            report(plan.output / f"tables/{name}.{kind}", caption=CAPTIONS / f"{name}.rst", category="Tables")
            for name in ("table1", "table2")
            for kind in ("tex", "md")
        ],
        page=report(plan.output / "report.html", caption=CAPTIONS / "page.rst", category="Report"),
        stamp=plan.stamp("figures"),
    log:
        LOGS / "figures.log",
    conda:
        ENV
    resources:
        mem_mb=growing(800 + 20 * len(plan.datasets)),
        runtime=growing(10 + len(plan.datasets)),
    params:
        job=plan.job,
    shell:
        "{JOB} figures {output.stamp:q} {params.job:q} 2>&1 | tee {log:q}"
