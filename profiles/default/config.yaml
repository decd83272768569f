# Found beside the Snakefile, and used under any other profile too.
scheduler: greedy # the default one stalls at a few thousand jobs
rerun-incomplete: true
keep-going: true # one failed job wastes no other's time
