#!/usr/bin/env bash
# Usage: compile_for_emulator.sh REWRITER COMPILER FLAGS... -MD -MF DEPFILE -MT OBJECT -c SOURCE -o OBJECT
set -euo pipefail
rewriter=$1
compiler=("${@:2:$#-10}")
depfile=("${@: -9:5}")
source=${*: -3:1}
object=${*: -1}

# The hooks are asked for in the second step only, so headers see no sanitizer's macros.
hooks=()
if [[ " $* " == *" -DKERNELGATE_EMU_INSTRUMENTED "* ]]; then
  hooks=("-fsanitize=thread,alignment" --param=tsan-instrument-func-entry-exit=0 -Wno-tsan)
fi
"${compiler[@]}" "${depfile[@]}" -x c++ -E "$source" | "$rewriter" |
  "${compiler[@]}" "${hooks[@]}" -x c++-cpp-output -c - -o "$object" || {
  rm -f "$object"
  exit 1
}
