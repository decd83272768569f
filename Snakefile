# taskorder: which order of tasks is best, by how much, and how sure that is.
#
#   snakemake --cores N                         the quick preset
#   snakemake --cores N --config preset=paper   the paper's scale
#   snakemake --cores N curriculum              curricula over examples
#   snakemake --cores N --config trainer=FILE   your own training script

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/trainer.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/curriculum.smk"


rule all:
    default_target: True
    input:
        rules.gather.output,
        rules.figures.output,
