#!/usr/bin/env bash
# Takes a copy of examples/cmake through a first baseline, a pass, a planted regression that fails,
# a baseline update and a pass. It works on any back end.
# Usage: example_story.sh COPY BUILD [CMAKE FLAGS]
set -euo pipefail
# shellcheck source=testing/tests/expect.sh
source "$(dirname "${BASH_SOURCE[0]}")/../testing/tests/expect.sh"
example=$1 build=$2
unset KERNELGATE_REQUIRE_THRESHOLDS

show() {
  printf -- '--- %s (at %d s)\n' "$1" "$SECONDS"
  grep -E 'axpb/|Test +#' <<<"$output" | grep -v CTestMeasurement || true
}
build() { expect 0 cmake --build "$build" --parallel "$(nproc)" "$@"; }
run_tests() { expect "$1" ctest --test-dir "$build" --verbose -R axpb "${@:2}"; }

expect 0 cmake -S "$example" -B "$build" -DPLANT_REGRESSION=OFF "${@:3}"
build
show "Built"

build --target axpb_baseline
show "First baseline"
run_tests 0
says 'axpb_test \.* +Passed' 'axpb_perf_test \.* +Passed'
show "Passes"

expect 0 cmake "$build" -DPLANT_REGRESSION=ON
build
run_tests 8
says 'axpb_test \.* +Passed' 'axpb_perf_test \.*\*+Failed' REGRESSION
show "The planted regression fails"

KERNELGATE_REASON="Two passes, on purpose" build --target axpb_baseline
show "Baseline update"
run_tests 0 -L perf
says 'axpb_perf_test \.* +Passed'
show "Passes again"
