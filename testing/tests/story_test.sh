#!/usr/bin/env bash
# An op's life on the emulator, through the real programs: gated, slowed, broken and re-baselined.
set -euo pipefail
source testing/tests/expect.sh

runfiles=$PWD
cd "$TEST_TMPDIR"
touch WORKSPACE
mkdir -p bin perf_gates/thresholds
ln -s "$runfiles"/testing/tests/row_sum_{test,perf_test} "$runfiles/tools/kernelgate" bin
PATH=$PWD/bin:$PATH
# As from a shell, so that the commands printed can be run here.
unset TEST_TARGET TEST_UNDECLARED_OUTPUTS_DIR XML_OUTPUT_FILE KERNELGATE_REQUIRE_THRESHOLDS
file=perf_gates/thresholds/emu-wave64/row_sum.textproto

# Runs each printed command that matches, with a reason filled in where it asks for one.
run_printed() {
  local commands
  commands=$(grep -oE -- "$1.*" <<<"$output" | sed -E "s/'?--reason=[^' ]*('|[^']*')?/--reason=Deliberate/") ||
    fail "printed no command like: $1"
  expect "${2:-0}" bash -ec "$commands"
}

# With no thresholds the op is measured but not gated, which only a first test may be.
expect 0 row_sum_test
expect 0 env TEST_TARGET=//:row_sum_perf_test bin/row_sum_perf_test
says '^NOT GATED'
expect 2 bin/row_sum_perf_test
run_printed 'kernelgate baseline update'
expect 0 env KERNELGATE_REQUIRE_THRESHOLDS=1 bin/row_sum_perf_test --out=results
[[ -s results/report.json ]] || fail "left no report"
for device in emu-wave64 emu-wave32 emu-wave32-wmma; do
  expect 0 cat "perf_gates/thresholds/$device/row_sum.textproto"
  says 'global_bytes_read: 81920\b'
done
echo '# Keep this comment.' >>"$file"
cp "$file" before

# A wrong kernel fails both tests, and cannot become a baseline.
export DEFECT=wrong
expect 1 row_sum_test --seed=7
says 'row_sum/rows40_cols300 on emu-wave32$' 'the worst is y\[39\]: got .*, expected .*, bound '
run_printed 'row_sum_test --case=row_sum/rows40_cols300 --device=emu-wave32 --seed=7' 1
says '1 test from 1 test suite' '^WRONG \(1 of 1 tests\)'
expect 1 row_sum_perf_test --measure=wrong.json
says '^WRONG$'
expect 1 bin/row_sum_perf_test
says '^WRONG' 'y\[39\]'
expect 1 kernelgate baseline update --reason=Deliberate bin/row_sum_perf_test
cmp before "$file"

# A fault, a hang and a crash each name the case.
DEFECT=fault expect 1 row_sum_test
says 'RowSumKernel'
DEFECT=fault expect 2 bin/row_sum_perf_test
says 'rows20_cols512' 'RowSumKernel'
DEFECT=hang expect 2 row_sum_test --timeout=0.3 --case='*rows1_cols1'
says 'row_sum/rows1_cols1: the kernel hangs'
DEFECT=hang expect 2 row_sum_perf_test --measure=hung.json --timeout=0.3
expect 0 cat hung.json
says 'the kernel hangs' 'rows40_cols512'
unset DEFECT
CRASH=1 expect 2 bin/row_sum_perf_test
says 'rows40_cols512' 'the process ended during this case'

# 15% more work is right, and fails the gate until someone accepts it with a reason.
export DEFECT=slower
expect 0 row_sum_test
expect 1 kernelgate baseline update bin/row_sum_perf_test
expect 0 kernelgate baseline update --dry-run --reason=Deliberate bin/row_sum_perf_test
cmp before "$file"
expect 1 bin/row_sum_perf_test
says 'rows40_cols512 .*\+15\.0%'
run_printed 'kernelgate baseline update'
expect 0 bin/row_sum_perf_test
expect 0 cat "$file"
says 'global_bytes_read: 94208\b' 'Deliberate' '# Keep this comment\.'

# A renamed case fails under both its names, and the commands printed mend that.
export OTHER_CASES=1
expect 2 bin/row_sum_perf_test
says 'rows40_cols512' 'rows60_cols512'
run_printed 'kernelgate baseline (update|prune)'
expect 0 bin/row_sum_perf_test

# Running nothing, or running somewhere else, is never a pass.
for program in row_sum_test bin/row_sum_perf_test; do
  expect 2 "$program" --case='*typo*'
  says 'typo'
  expect 2 "$program" --device=sm_90-h100
  says 'sm_90-h100'
  expect 2 "$program" --no_such_flag
  says 'no.such.flag'
done
expect 2 row_sum_test --gtest_filter=typo

echo 'cases { id: "x" tolerence_percent: 5 }' >>"$file"
expect 2 bin/row_sum_perf_test
says "row_sum.textproto:$(wc -l <"$file"):.*tolerence_percent"
echo 'version: 2' >"$file"
expect 2 bin/row_sum_perf_test
says 'row_sum.textproto:1: version is 2'
