# shellcheck shell=bash
# The user of scripts/install-check, who is not root and has no Rust.
user_path=
IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}"; do
  [ -x "$folder/cargo" ] || [ -x "$folder/rustc" ] || user_path+=${user_path:+:}$folder
done

become=()
if [ "$(id -u)" -eq 0 ]; then
  become=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  # The tools may lie where that user cannot read, as below /root.
  for tool in mvn gradle node; do
    program=$(command -v $tool)
    if "${become[@]}" test -x "$program"; then continue; fi
    cp -a "${program%/bin/*}" "${scratch:?}/$tool"
    user_path=$scratch/$tool/bin:$user_path
  done
fi

without_rust() { env PATH="$user_path" "$@"; }

# as_user HOME COMMAND...: runs it in that folder.
as_user() {
  mkdir -p "$1"
  [ ${#become[@]} -eq 0 ] || chown nobody "$1"
  (cd "$1" && without_rust "${become[@]}" env -u PROOFMARK_CACHE -u XDG_CACHE_HOME HOME="$1" "${@:2}")
}
