#!/usr/bin/env bash
# Adds ".op_NAME" to each symbol that an op's archive defines, so that ops which define the same
# names link into one program and each runs its own code. Bazel and CMake both use this script.
# Usage: isolate_op.sh NM OBJCOPY NAME ARCHIVE OUTPUT [FILES OF THE LIBRARIES THAT THE OP LINKS...]
set -euo pipefail
export LC_ALL=C
nm=$1 objcopy=$2 name=$3 archive=$4 output=$5
shift 5

static=() shared=()
for file; do
  case $file in
    *.so | *.so.[0-9]*) shared+=("$file") ;;
    *) static+=("$file") ;;
  esac
done

list_symbols() {
  # A library may be a linker script, or hold no symbols. The linker reports a real fault in one.
  if ((${#static[@]})); then "$nm" --format=sysv --extern-only "${static[@]}" 2>/dev/null || true; fi
  if ((${#shared[@]})); then "$nm" --format=sysv --dynamic "${shared[@]}" 2>/dev/null || true; fi
  echo "The op follows."
  "$nm" --format=sysv "$archive"
}

renames=$(mktemp "$output.XXXXXX")
trap 'rm -f "$renames"' EXIT
list_symbols | awk -F ' *[|] *' -v op="$name" '
  function rename(to) { if (!done[symbol]++) print symbol, to }

  # The op may replace these for the whole program.
  function is_hook() { return symbol ~ /^(_Z(nw|na|dl|da)|__wrap_|__[a-z]+san_|DW\.ref\.)/ }

  # The program has one copy of an inline variable, or of a static one in an inline function. Tables
  # of virtual functions and the storage that the emulator gives __shared__ belong to the code.
  function is_inline_variable() {
    return class ~ /[uVW]/ && type ~ /OBJECT|TLS/ && symbol !~ /^_ZT|[0-9]kg_/
  }

  function is_ours_or_standard() {
    return symbol ~ /^_Z(G[VR])?Z*N?K?(S[tabsiod]|9__gnu_cxx|4absl|10kernelgate)/
  }

  # Gives a symbol the name that it has in an op that this one depends on.
  function borrow() {
    if (symbol in defined || !(symbol in lent)) return
    if (!(symbol in also_lent)) {
      rename(lent[symbol])
    } else if (class == "U" && !is_ours_or_standard()) {
      ambiguous[symbol] = 1
    }
  }

  $0 == "The op follows." { in_op = 1 }
  NF < 7 { next }
  { symbol = $1; class = $3; type = $4; undefined = class ~ /[Uvw]/; sub(/@.*/, "", symbol) }

  !in_op {
    if (undefined) {
      used[symbol] = 1
    } else if (!sub(/\.op_[^.]+$/, "", symbol)) {
      defined[symbol] = 1
    } else if (!(symbol in lent)) {
      lent[symbol] = $1
    } else if (lent[symbol] != $1) {
      also_lent[symbol] = $1
    }
    next
  }

  undefined { wanted[symbol] = 1; next }
  # The linker keeps one section group of each name, which a local symbol may give.
  class ~ /[a-tx-z]/ && class != "i" && $7 != ".group" { next }
  { own[symbol] = 1 }
  is_hook() { next }
  is_inline_variable() {
    if (symbol in defined || symbol in used || is_ours_or_standard()) next
    if (symbol in lent && !(symbol in also_lent)) { borrow(); next }
  }
  # A library calls back into the op.
  symbol in used && !(symbol in defined) && class !~ /[nW]/ { next }
  { rename(symbol ".op_" op) }

  END {
    class = "U"
    for (symbol in wanted) if (!(symbol in own)) borrow()
    for (symbol in ambiguous) {
      printf "kernelgate: the op %s uses %s, which two of the ops that it depends on define (%s and %s)\n",
        op, symbol, lent[symbol], also_lent[symbol] >"/dev/stderr"
      failed = 1
    }
    exit failed
  }' >"$renames"

if [[ -s $renames ]]; then
  "$objcopy" --enable-deterministic-archives --redefine-syms="$renames" "$archive" "$output"
elif [[ $archive != "$output" ]]; then
  cp "$archive" "$output"
fi
