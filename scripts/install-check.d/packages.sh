# shellcheck shell=bash
# The routes of scripts/install-check that take a release's files.
dist=${scratch:?}/dist

# Packs the binary as a release does, and serves the files on loopback at $release.
make_release() {
  if [ -z "$binary" ]; then
    scripts/ci/build
    binary=$scratch/proofmark
    cp target/release/proofmark "$binary"
  fi
  PROOFMARK=$binary scripts/ci/package Linux-X64 "$dist"
  local port
  exec 3< <(exec python3 -u -m http.server --bind 127.0.0.1 --directory "$dist" 0 2>/dev/null)
  # shellcheck disable=SC2034 # scripts/install-check ends it.
  server=$!
  # It says "Serving HTTP on 127.0.0.1 port N".
  read -r _ _ _ _ _ port _ <&3
  release=http://127.0.0.1:$port
  packaging/repack "$dist" "$release"
}

# install_package ROUTE FOLDER: installs it as FOLDER/bin/proofmark, with no Rust and no registry.
install_package() {
  [ -d "$dist" ] || make_release
  local installed=$2/bin/proofmark
  case $1 in
  wheel)
    without_rust python3 -m venv "$2"
    without_rust "$2/bin/pip" install --quiet --disable-pip-version-check --no-index "$dist"/*.whl
    ;;
  npm)
    mkdir "$2"
    without_rust npm install --prefix "$2" --cache "$scratch/npm-cache" --registry "$release/no-registry" \
      --no-audit --no-fund --no-update-notifier "$release/proofmark-$(packaging/version).tgz"
    ln -s node_modules/.bin "$2/bin"
    installed=$2/node_modules/proofmark-linux-x64/bin/proofmark
    ;;
  archive)
    mkdir -p "$2/bin"
    tar -xzf "$dist"/proofmark-*-Linux-X64.tar.gz -C "$2/bin" --strip-components=1
    ;;
  esac
  cmp "$binary" "$installed"
  packaging/check-glibc "$installed"
}
