# shellcheck shell=bash
# CMake, Ninja and Make. The C compiler is the one that Rust links with.
install_native_builds() {
  conda cmake=4.4.4 ninja=1.13.2 make=4.4.1 "$1"
  # Alone, since their `bin` also has a curl and an openssl.
  mkdir "$1/own"
  ln -s ../bin/cmake ../bin/ninja ../bin/make "$1/own"
}
pinned native-builds "cmake 4.4.4, ninja 1.13.2, make 4.4.1" install_native_builds
export PATH=$TOOLS/native-builds/own:$PATH
