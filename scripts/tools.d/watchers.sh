# shellcheck shell=bash
# Vite, tsc, esbuild and pyright. uvicorn and dmypy come with `python`.
needs node python

pinned watchers "$(digest "$ROOT/fixtures/watchers/npm/package-lock.json")" \
  npm_ci "$ROOT/fixtures/watchers/npm"
export PATH=$TOOLS/watchers/node_modules/.bin:$PATH
