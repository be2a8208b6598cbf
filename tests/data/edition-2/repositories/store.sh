#!/bin/sh
# Makes a repository with a store. Each commit has the tag that says what became of its runs.
set -eu

# The lane `unsteady` does what this file says, so that no commit or var decides its outcome.
mood=$TMPDIR/mood
for key in ci manager; do
  ssh-keygen -qt ed25519 -N '' -C '' -f "$TMPDIR/$key"
  echo "$key@example.com $(cat "$TMPDIR/$key.pub")" > "$key-signers"
done
cat > proofmark.yaml <<END
name: notes
subject: [notes.txt]
matrix: { kind: [steady, unsteady] }
services:
  app: { if: "matrix.kind == 'unsteady'", command: [sleep, "60"], start: manual }
scenarios:
  - name: reads
    steps: [{ file: "\${{ suite.dir }}/notes.txt", expect: { text: { \$contains: note } } }]
  - name: holds
    if: matrix.kind == 'unsteady'
    steps: [{ id: mood, file: $mood }, { run: [sh, $mood] }]
  - name: serves
    if: matrix.kind == 'unsteady'
    when: steps.mood.text.contains('service')
    steps: [{ start: app }, { run: [sleep, "60"] }]
END
# Its journal is long enough to be packed.
cat > long.yaml <<'END'
name: long
scenarios: [{ name: counts, steps: [{ each: "${{ range(40) }}", run: [sh, -c, "printf '%07000d ${{ nonce }}' ${{ item }}"] }] }]
END
cat > policy.yaml <<'END'
signers: ci-signers
same_tree: true
exceptions: { signers: manager-signers, lanes: ["notes/*"] }
require: [{ suite: notes }]
END

commit() {
  echo "note: $1" > notes.txt
  git add . && git commit -qm "$2" && git tag "$1"
}

# run MOOD [ARGUMENT...]: runs, and pushes whatever came of it.
run() {
  echo "$1" > "$mood"
  shift
  out=$(mktemp -d)
  proofmark run --jobs 1 --sign "$TMPDIR/ci" --out "$out" "$@" || true
  proofmark store push "$out"
  cp -r "$out"/* "$PUSHED"
}

commit pruned 'Begin'
run false
run true
proofmark store prune --commit pruned
rm -r "${PUSHED:?}"/*

commit passed 'Pass'
run true
run true long.yaml

commit packed 'Pass at length'
run true
run true long.yaml

commit failed 'Fail'
run false

commit flaky 'Fail, and then pass'
run false
run true --lane unsteady

commit excused 'Fail, pass, and be excused'
run false
run true --lane unsteady
proofmark store excuse notes/unsteady --sign "$TMPDIR/manager" --reason 'The runner lost its disk'

commit interrupted 'Be stopped, and then pass'
run 'exec sleep 60' --lane unsteady --timeout 3s
run true

commit dirty 'Fail in a dirty tree, and then pass'
touch untracked
run false --lane unsteady
rm untracked
run true

git commit -qm 'Have the same files' --allow-empty && git tag same-tree

commit unrun 'Run nothing'

commit interrupted-service 'Be stopped while a service runs, and then pass'
run ': service' --lane unsteady --timeout 3s
run true
