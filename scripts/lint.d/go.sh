# shellcheck shell=bash
# gofmt and go vet, for each module.
git ls-files --cached --others --exclude-standard '*/go.mod' | while read -r module; do
  gofmt -d "$(dirname "$module")" | { ! grep .; }
  go vet -C "$(dirname "$module")" ./...
done
