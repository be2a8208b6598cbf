#!/bin/sh
# Makes the repository that the runs start in: a build of two sources, with a short history.
set -eu
cp -r "$CORPUS/suites/extends/letters/." .
echo out > .gitignore
git add . && git commit -qm 'Join two letters'
echo three >> src/a.txt && git commit -qam 'Lengthen the first'
echo four >> src/b.txt && git commit -qam 'Lengthen the second'
