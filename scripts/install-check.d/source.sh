# shellcheck shell=bash
# The routes of scripts/install-check that compile.

# install_from_source ROUTE FOLDER: installs a copy of HEAD as FOLDER/bin/proofmark.
install_from_source() {
  local target source apart name
  target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
  # Always the same folder, so that the compiler can reuse its work.
  source=$target/install-check
  # The dependencies are shared with this checkout. Proofmark itself must not be: Cargo would take
  # one copy's build for another's. A setting that no other build has keeps the two apart.
  apart=(--profile "${profile:?}")
  # The tests' dependencies, but not by that profile's name, which makes maturin build a test harness.
  [ "$profile" = release ] || apart+=(--config profile.dev.opt-level=1)
  local members=(crates/*)
  members=("${members[@]/crates\//proofmark-}")
  for name in proofmark "${members[@]}"; do
    apart+=(--config "profile.$profile.package.$name.codegen-units=64")
    [ "$profile" = release ] || apart+=(--config "profile.$profile.package.$name.opt-level=0")
  done
  leftovers+=("$source" "$target/${profile_folder:?}/proofmark")
  local cargo_install=(cargo install --locked --quiet --target-dir "$target" "${apart[@]}" --root "$2")
  local pip_install=(env CARGO_TARGET_DIR="$target" MATURIN_PEP517_ARGS="${apart[*]}"
    "$2/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir)

  rm -rf "$source"
  git clone -q . "$source/checkout"
  case $1 in
  path) "${cargo_install[@]}" --path "$source/checkout" ;;
  git) "${cargo_install[@]}" --git "file://$source/checkout" proofmark ;;
  crate)
    # Offline from here on, so that no registry can supply a crate of one of our names.
    cargo fetch --quiet --locked
    cargo package --quiet --locked --offline --workspace --no-verify \
      --manifest-path "$source/checkout/Cargo.toml" --target-dir "$source"
    rm -rf "$source/checkout"
    for name in proofmark "${members[@]}"; do
      mkdir "$source/$name"
      # With new file times, or Cargo would keep what it built from the last crate.
      tar -xmzf "$source/package/$name-$(packaging/version).crate" -C "$source/$name" --strip-components=1
      cmp LICENSE-MIT "$source/$name/LICENSE-MIT"
      cmp LICENSE-APACHE "$source/$name/LICENSE-APACHE"
      [ "$name" = proofmark ] || cargo_install+=(--config "patch.crates-io.$name.path='$source/$name'")
    done
    # The unpacked crates stand in for the registry's, also in the lock file.
    sed -i -E '/^name = "proofmark-/,/^$/{/^(source|checksum) /d}' "$source/proofmark/Cargo.lock"
    "${cargo_install[@]}" --offline --path "$source/proofmark"
    ;;
  pip)
    python3 -m venv "$2"
    (cd "$source/checkout" && "${pip_install[@]}" .)
    ;;
  sdist)
    python3 -m venv "$2"
    (cd "$source/checkout" && "$PACKAGERS/maturin" sdist --out "$source")
    tar -xmzf "$source"/proofmark-*.tar.gz -C "$source"
    "${pip_install[@]}" "$source"/proofmark-*/
    ;;
  esac
  rm -rf "$source"
}
