#!/usr/bin/env bash
# The first run, with a stand-in for the package manager.
set -euo pipefail
source testing/tests/expect.sh
ensure=$PWD/tools/env/ensure
cd "$TEST_TMPDIR"

# A PATH with what the script needs, and no real package manager.
mkdir tools managers
for tool in bash cat chmod curl cut dirname flock grep mkdir mktemp mv readlink rm sha256sum sleep touch uname wc; do
  if path=$(command -v "$tool"); then ln -s "$path" tools; fi
done
export KERNELGATE_CACHE=$PWD/cache KERNELGATE_MICROMAMBA_URL=file://$PWD/download
run() { PATH=$PWD/managers:$PWD/tools "$ensure" "$@"; }

expect 2 run base
says 'could not download' 'curl -L .*install.sh'
if command -v curl >/dev/null; then
  echo 'not micromamba' >download
  expect 2 run base
  says 'does not have the pinned checksum'
fi
[[ -z $(find cache/bin -type f) ]] || fail "kept a download that it had refused"

cat >managers/conda <<'END'
#!/usr/bin/env bash
echo "$*" >>calls
echo "Linking packages"
mkdir "$4" && touch "$4/half"
[[ -z ${INTERRUPT:-} ]] || { kill -KILL "$PPID" && exit 1; }
[[ -z ${FAIL:-} ]] || exit 1
sleep 0.3
mv "$4/half" "$4/whole"
END
chmod +x managers/conda

INTERRUPT=1 expect 137 run base
FAIL=1 expect 2 run base
says 'Linking packages' 'could not create'

rm calls
pids=()
for i in 1 2 3; do
  run base >"prefix$i" 2>/dev/null &
  pids+=($!)
done
for pid in "${pids[@]}"; do wait "$pid"; done
cmp prefix1 prefix2
cmp prefix1 prefix3
[[ $(ls "$(<prefix1)") == whole ]] || fail "the environment is not whole"
expect 0 run base
[[ $output == "$(<prefix1)" && $(wc -l <calls) == 1 ]] || fail "made the environment again"
expect 0 cat calls
says '--override-channels --channel conda-forge .*bazel=7\.7\.1=\w+'

expect 2 run nonsense
says "unknown environment 'nonsense'"
KERNELGATE_CACHE='/a b' expect 2 run base
says 'no space'
