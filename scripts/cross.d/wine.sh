# shellcheck shell=bash
# A Wine prefix with a Windows JDK. Wine and MinGW themselves come from the system's packages.
export WINEPREFIX=$TOOLS/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=

make_prefix() {
  # A first build walks this checkout, and would follow the drive Z: through the whole file system.
  # It keeps out of what looks like another package.
  mkdir -p "$1" && touch "$1/Cargo.toml"
  # Cargo gives tests paths without a drive, so their temporary folders must be on Z: too.
  "$ROOT/scripts/loopback-only" sh -c 'wine winecfg -v win10 &&
    wine reg add "HKCU\\Environment" /f /v TMP /d "Z:\\tmp" && wineserver -w'
  # Rust's standard library imports this function, which Wine 8 lacks.
  local library=$1/drive_c/windows/system32/bcryptprimitives.dll
  [ -e "$library" ] || x86_64-w64-mingw32-gcc -shared -xc - -o "$library" <<'C'
char SystemFunction036(void *buffer, unsigned long length);
int ProcessPrng(void *buffer, unsigned long long length) { return SystemFunction036(buffer, length); }
C
  # The first program to need a desktop starts Wine's explorer.exe, which would then count as its
  # leak. This one does it first, says so, and keeps the desktop open.
  x86_64-w64-mingw32-gcc -xc - -o "$1/drive_c/desktop.exe" <<'C'
#include <stdio.h>
#include <windows.h>
int main(void) { GetDesktopWindow(); puts("open"); fflush(stdout); Sleep(INFINITE); }
C
  conda --platform win-64 "openjdk=$windows_jdk" "$1/conda"
  cp -rL "$1/conda/Library/lib/jvm" "$1/drive_c/jdk 17"
  rm -rf "$1/conda"
}

windows_jdk=17.0.18
pinned wine "$windows_jdk $(wine --version 2>/dev/null)" make_prefix
