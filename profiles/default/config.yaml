# Found beside the Snakefile, and used under any other profile too.
scheduler: greedy # the default one stalls at a few thousand jobs
ignore-incomplete: true # every file is written whole
keep-going: true # one failed job wastes no other's time
nolock: true # the workflow takes locks of its own, which end with their process
rerun-triggers: mtime # file names and keys carry the hashes of code, data and settings
