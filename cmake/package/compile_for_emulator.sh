#!/usr/bin/env bash
# Usage: compile_for_emulator.sh REWRITER COMPILER FLAGS... -MD -MF DEPFILE -MT OBJECT -c SOURCE -o OBJECT
set -euo pipefail
rewriter=$1
compiler=("${@:2:$#-10}")
depfile=("${@: -9:5}")
source=${*: -3:1}
object=${*: -1}

# build_defs/device_compile.bzl has the same steps, and the reasons for these flags.
hooks=("-fsanitize=thread,alignment" --param=tsan-instrument-func-entry-exit=0 -Wno-tsan
  --param=tsan-distinguish-volatile=1
  -fno-tree-sra -fno-tree-loop-im -fno-hoist-adjacent-loads -fno-crossjumping -fno-tree-tail-merge
  -fno-optimize-sibling-calls -fno-lto -gno-split-dwarf -gdwarf-4 -dA)
level=1 keep=() instrumented=false
for flag in "${compiler[@]}"; do
  case $flag in
    -g | -g[23] | -ggdb*) level=2 keep=(--keep-debug-info) ;;
    -g0) level=1 keep=() ;;
    -DKERNELGATE_EMU_INSTRUMENTED) instrumented=true ;;
  esac
done

compile() {
  if $instrumented; then
    "${compiler[@]}" "${hooks[@]}" "-g$level" -x c++-cpp-output -S - -o - |
      "$rewriter" --mark-sites "${keep[@]}" | "${compiler[@]}" -g0 -x assembler -c - -o "$object"
  else
    "${compiler[@]}" -x c++-cpp-output -c - -o "$object"
  fi
}

"${compiler[@]}" "${depfile[@]}" -DKERNELGATE_EMU_REWRITTEN -x c++ -E "$source" | "$rewriter" | compile || {
  rm -f "$object"
  exit 1
}
