#!/usr/bin/env bash
# Gathers the licences of files from each kind of place.
set -euo pipefail
source testing/tests/expect.sh
copy=$PWD/build_defs/copy_licences.sh
cd "$TEST_TMPDIR"
file() { mkdir -p "${1%/*}" && printf '%s\n' "${2:-}" >"$1"; }

# package NAME FILE
package() {
  file "my env/$2"
  file "cache/$1/info/licenses/COPYING" "the text of $1"
  file "my env/conda-meta/$1-1.2-h0.json" "{
  \"extracted_package_dir\": \"$PWD/cache/$1\",
  \"files\": [\"$2\"],
  \"license\": \"MIT\",
  \"version\": \"1.2\"
}"
}
package lib-used lib/libused.so.1.2
package unused lib/libunused.so
package cli11 include/CLI.hpp
package cleaned lib/libcleaned.so
rm -r cache/cleaned
ln -s libused.so.1.2 'my env/lib/libused.so.1'
file 'my env/lib/libstray.so'
file toolkit/EULA.txt 'the terms of the toolkit'
file toolkit/targets/lib/libruntime.so
file external/module/LICENSE.md 'the text of the module'
mkdir external/rules
file install/lib/kernelgate/libours.so
file install/share/doc/kernelgate/third_party/ours/LICENSE 'the text of ours'
file install/share/doc/kernelgate/third_party/PACKAGES 'ours 3: BSD'

expect 0 bash "$copy" out 'my env'/lib/lib{used.so.1,cleaned.so,stray.so} toolkit/targets/lib/* \
  external/* install/lib/kernelgate/*
says 'no licence text was found for cleaned' 'no licence text was found for .*/libstray.so'
[[ $(wc -l <<<"$output") == 2 ]] || fail "missed more: $output"
expect 0 cat out/PACKAGES out/*/*
says '^lib-used 1.2: MIT' '^ours 3: BSD' 'terms of the toolkit' 'text of '{lib-used,cli11,'the module',ours}
[[ $output != *unused* ]] || fail "took a package that is not carried"

# A file that only lies under an environment brings none of its packages.
file 'my env/opt/toolkit/EULA.txt'
file 'my env/opt/toolkit/lib/libruntime.so'
expect 0 bash "$copy" under 'my env/opt/toolkit/lib/libruntime.so'
expect 0 cat under/PACKAGES
[[ $output == 'toolkit from its own folder' ]] || fail "took more than the toolkit: $output"
