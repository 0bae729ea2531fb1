#!/usr/bin/env bash
# Stands for tools/bazel in a workspace where each ops/NAME is an op that depends on its own files
# and on common/shared.h.
set -eu
shopt -s nullglob
query=
for argument in "$@"; do
  if [[ $argument == --query_file=* ]]; then query=$(<"${argument#*=}"); fi
done
for build_file in ops/*/BUILD; do
  package=${build_file%/*}
  op=//$package:${package#*/}
  case $query in
    attr*) echo "$op" ;;
    deps*)
      printf '%s (abc)\n' "$op" //common:shared.h
      for file in "$package"/*; do echo "//$package:${file##*/} (null)"; done
      ;;
    rdeps*) if [[ ${query##*set} =~ //(common|$package): ]]; then echo "$op (abc)"; fi ;;
  esac
done
