# Found beside the Snakefile, and used under any other profile too.
scheduler: greedy # the default one stalls at a few thousand jobs
rerun-incomplete: true
keep-going: true # one failed job wastes no other's time
nolock: true # files are written whole under names of their own, and a killed run would leave its lock behind
rerun-triggers: mtime # file names and stamps carry the hashes of code, data and settings
