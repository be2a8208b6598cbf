# shellcheck shell=bash
# Standard libraries for other targets. One that `rustup target add` installed is used as it is;
# the others come from conda-forge, as a package where there is one and else built from source.
rust=$(rustc --version | cut -d' ' -f2)

# build_std check|build TARGET FOLDER: makes FOLDER a sysroot. `check` is enough for clippy.
build_std() {
  local library=$TOOLS/rust-src/lib/rustlib/src/rust/library lib=$3/lib/rustlib/$2/lib object
  pinned rust-src "$rust" conda --no-deps "rust-src=$rust"
  mkdir -p "$lib"
  # Where Cargo puts a library differs between its versions, so it is asked.
  RUSTC_BOOTSTRAP=1 CARGO_ENCODED_RUSTFLAGS=-Zforce-unstable-if-unmarked$'\x1f'--sysroot=$3 \
    cargo "$1" --quiet --release --target "$2" --features backtrace --message-format json-render-diagnostics \
    --manifest-path "$library/sysroot/Cargo.toml" --target-dir "$3/build" |
    grep -oE "\"[^\"]*/build/$2/[^\"]*\.(rlib|rmeta)\"" | xargs cp -t "$lib"
  rm -rf "$3/build"
  [ "$1" = build ] || return 0
  for object in rsbegin rsend; do
    RUSTC_BOOTSTRAP=1 rustc --target "$2" --emit=obj -o "$lib/$object.o" "$library/rtstartup/$object.rs"
  done
}

# std TARGET COMMAND...: unless TARGET is installed, has COMMAND make its sysroot.
std() {
  local target=$1
  shift
  [ ! -d "$(rustc --print target-libdir --target "$target")" ] || return 0
  pinned "std-$target" "$rust" "$@"
  export "CARGO_TARGET_$(echo "$target" | tr 'a-z-' 'A-Z_')_RUSTFLAGS=--sysroot=$TOOLS/std-$target"
}
