#!/usr/bin/env bash
# A correctness test exits 1 only for a wrong result, which is how `pr` tells one from an error.
set -euo pipefail
source testing/tests/expect.sh
program=testing/tests/exit_code_op

expect 0 $program --case=copy/n1
expect 1 $program --case=copy/n2
expect 2 $program --case=copy/n3
says '3 makes no sense' 'could not be run'
expect 2 $program --case=copy/n1000000000000
expect 1 $program --case='copy/n[23]'
