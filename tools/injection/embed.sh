#!/bin/sh
# Writes the definition of injection::Library().
# Usage: embed.sh LIBRARY OUT.cc
set -eu
bytes=$(od -A n -v -t o1 "$1")
{
  echo '#include "kernelgate/tools/injection/log.h"'
  echo 'static constexpr char kBytes[] ='
  echo "$bytes" | sed 's/ /\\/g; s/.*/"&"/'
  echo '; std::string_view kernelgate::injection::Library() { return {kBytes, sizeof(kBytes) - 1}; }'
} >"$2"
