#!/bin/sh
# Cancel the jobs whose ids are given. Where there are several clusters, an id is 123;name.
printf '%s\n' "$@" |
  awk -F';' '{ ids[$2] = ids[$2] " " $1 } END { for (name in ids) print (name ? "--clusters=" name : "") ids[name] }' |
  xargs -L 1 scancel
