#!/usr/bin/env bash
# The runner and kernelgate together. No verdict here depends on how fast this machine is.
# The arguments are the ops that have targets.
set -euo pipefail
source testing/tests/expect.sh
runner=$PWD/cpu/runner
kernelgate=$PWD/tools/kernelgate
perf_test=$PWD/cpu/negate_perf_test
work=$TEST_TMPDIR
export KERNELGATE_LOCK_DIR=$work
one=--case=negate/f32/n16384/scalar

echo "Every op has its targets, and four variants."
expect 0 "$runner" list
key=${output%% *}
[[ $(tail -n +2 <<<"$output" | cut -d/ -f1 | LC_ALL=C sort -u | xargs) == "$*" ]] || fail "not: $*"
for variant in scalar auto simd threaded; do
  [[ $(grep -c "/$variant$" <<<"$output") == "$#" ]] || fail "an op lacks $variant"
done

echo "Its results become baselines, and a slower result fails."
mkdir "$work/results" "$work/slower" "$work/thresholds"
expect 0 "$runner" --measure "$work/real.json" --op=negate --tag=$'a "quote"\n\xff'
for i in 1 2 3 4 5 6; do
  sed -E 's/"samples_ns":\[[^]]+\]/"samples_ns":[50000]/g' "$work/real.json" >"$work/results/$i.json"
  sed 's/\[50000\]/[60000]/g' "$work/results/$i.json" >"$work/slower/$i.json"
done
thresholds=--thresholds=$work/thresholds
expect 0 "$kernelgate" baseline update "$thresholds" "$work/results"
says "^added +$key +negate/f32/n16384/scalar"
expect 0 "$kernelgate" check "$thresholds" --require-thresholds "$work/results"
expect 1 "$kernelgate" check "$thresholds" "$work/slower"
says 'scalar: regression'
expect 1 "$kernelgate" compare --base "$work/results" --head "$work/slower"
expect 0 "$kernelgate" compare --base "$work/real.json" --head "$work/real.json"

echo "kernelgate runs it, and so does its perf test."
stored=$work/thresholds/$key/negate.textproto
sed -i 's/time_ns: 50000/time_ns: 1e12/' "$stored"
expect 0 "$kernelgate" check "$thresholds" "$one" --tier=full --require-thresholds "$runner"
says 'improved'
sed -i 's/time_ns: 1e12/time_ns: 1e-6/' "$stored"
expect 1 "$perf_test" "$thresholds" "$one"
says 'scalar: regression' '--compilation_mode=opt .*//cpu:negate_perf_test'
expect 2 "$kernelgate" check "$thresholds" --device=another "$runner"
says 'wrong device'

echo "Mistakes are named."
refuses() {
  expect 2 "$runner" "${@:2}"
  says "$1"
}
refuses 'give one of list, test, run'
refuses 'give one of' test --measure="$work/both.json"
refuses 'not expected: run' test run
refuses 'not expected: --fast' run --fast
refuses '--op: 1 required' run --op
refuses "unknown op 'matmul'; the ops are add, " run --op=matmul
refuses "no case matches 'add/f16" run --case='add/f16/*'
refuses "'0' is not a whole number from 1" run --threads=0
refuses "has no 'mmx'" run --isa=mmx
refuses "unknown suite 'burn'; the suites are buddy" run --suite=burn
refuses 'nightly not in' run --tier=nightly
refuses 'wrong device' run --device=another
refuses 'n is given twice' run --op=gemm --sizes='m=1 n=2 n=3'
refuses 'cannot be negative' run --op=add --sizes=n=-1
refuses 'window must be from 1' test --op=pool2d_fwd --sizes='h=2 w=2 c=1 window=0'
refuses '2\^31 elements' test --op=gemm --sizes='m=65536 n=1 k=65536'
refuses 'window larger' test --op=pool2d_fwd --sizes='h=2 w=2 c=1 window=3'
refuses 'cannot load OpenBLAS: .*absent.so' run --openblas="$work/absent.so"
refuses 'cannot write: Not a directory' --measure="$work/real.json/results.json"
refuses 'cannot write: Is a directory' --measure="$work/results"
refuses 'cannot read: Is a directory' run --cases-file="$work"
echo >"$work/cases"
refuses 'lists no case' run --cases-file="$work/cases"
printf 'add/f32/n16384/scalar\r\ngone\r\n' >"$work/cases"
refuses "there is no case gone" run --cases-file="$work/cases"
KERNELGATE_LOCK_DIR=$work/absent refuses 'cannot lock' run --op=add
