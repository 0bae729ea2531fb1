#!/usr/bin/env bash
# Stands for tools/bundle. The profiler is a fake one, whose script is every ops/*/kernel.
set -eu
out=${*: -1}
[[ ! -e broken ]]
echo "$PWD $* $(cat user.bazelrc 2>/dev/null)" >>"$HOME.builds"
mkdir -p "$out/bin"
touch "$out/BUNDLE"
{
  cat tools/profiler_start
  if [[ $1 == --config=emu ]]; then echo "device emu-wave64 emu-wave32"; fi
  awk 1 ops/*/kernel
} >"$out/bin/profiler"
chmod +x "$out/bin/profiler"
