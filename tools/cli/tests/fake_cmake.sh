#!/usr/bin/env bash
# Stands for CMake, in the kind of project that fake_bazel.sh describes.
set -eu
shopt -s nullglob
case $1 in
  -S)
    [[ ! -e $4/CMakeCache.txt ]]
    mkdir -p "$4"
    printf '%s\n' "$2" "$*" >"$4/CMakeCache.txt"
    echo "$*" >>"$HOME.builds"
    build=$4
    ;;
  --build) build=$2 ;;
  *) build=$1 ;;
esac
build=$(readlink -f "$build")
cd "$(head -n 1 "$build/CMakeCache.txt")"
if [[ $1 == --build ]]; then
  [[ ! -e broken ]]
  if [[ $* == *kernelgate_chosen_profiler* ]]; then
    "$HOME/link" "$build" ""
    cat "$HOME/profiler_start" "ops/$(grep -oP 'CHOSEN_OPS:INTERNAL=\K\w+' "$build/CMakeCache.txt")/kernel" >"$build/chosen"
    exec chmod +x "$build/chosen"
  fi
  exec "$HOME/link" "$build" "$(<"$build/CMakeCache.txt")"
fi
grep -q kernelgate CMakeLists.txt || exit 0
mkdir -p "$build/kernelgate.project"
cat >"$build/kernelgate.project/manifest.txt" <<END
profiler=$build/profiler
chosen_profiler=$build/chosen
kernelgate=$build/kernelgate
ops=$(cd ops && printf '%s;' *)
benchmarks=
END

[[ -e links && -e $build/.cmake/api/v1/query/client-kernelgate/codemodel-v2 ]] || exit 0
reply=$build/.cmake/api/v1/reply
mkdir -p "$reply"
# target NAME [OP]
target() {
  targets+="${targets:+,}{\"jsonFile\": \"$1.json\"}"
  cat >"$reply/$1.json" <<END
{"name": "$1", "paths": {"build": "."}, "link": {"commandFragments": [
  {"fragment": "$("$HOME/link_command" "${@:2}" | sed "s/.*/'&'/" | paste -sd ' ')"}]}}
END
}
targets=
target kernelgate_profiler
for package in ops/*; do target "${package#*/}_perf_test" "${package#*/}"; done
echo "{\"configurations\": [{\"name\": \"Release\", \"targets\": [$targets]}]}" >"$reply/model.json"
echo '{"reply": {"client-kernelgate": {"codemodel-v2": {"jsonFile": "model.json"}}}}' >"$reply/index-1.json"
