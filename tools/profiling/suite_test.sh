#!/usr/bin/env bash
# The tiers and `profiler suite`, on ops that misbehave on request.
set -euo pipefail
source testing/tests/expect.sh
PATH=$PWD/tools:$PATH
profiler=$PWD/tools/profiling/test_profiler
cd "$TEST_TMPDIR"
export CALLS=$PWD/calls

measured() { expect 0 sort -u calls && [[ $output == "$(printf '%s\n' "$@")" ]] || fail "are not: $*"; rm calls; }
huge='first/n100000000: unsupported: too large for the emulator: 800 MB'
refused='first/n13: unsupported: 13 is unlucky'

# The full tier holds the presubmit one, and names what cannot run.
expect 0 "$profiler" list --tier=full
says '^first +6 +ours$' '^second +2$'
expect 0 "$profiler" describe first --tier=full
says '^  first/n13$' '^  first/n16$'
expect 0 "$profiler" run first --tier=full
says 'first/n8 .* ok$' 'first/n32 .* ok$' 'n13: 13 is unlucky' 'n100000000: too large for the emulator'
rm calls
expect 0 "$profiler" run first
measured first/8
expect 0 "$profiler" test --op=first --tier=full --device=emu-wave64
says 'too large for the emulator' '13 is unlucky'
expect 1 env WRONG=first/32 "$profiler" test --op=first --tier=full
says 'replay: .*--case=first/n32 .*--tier=full'
expect 0 env WRONG=first/32 "$profiler" test --op=first

# Only the presubmit cases need baselines, and the rest are still verified.
mkdir thresholds
gate=(--thresholds=thresholds --device=emu-wave64)
expect 0 kernelgate baseline update "${gate[@]}" -- "$profiler" perf
expect 0 "$profiler" perf --tier=full "${gate[@]}"
says 'first/n13' '13 is unlucky'
expect 0 "$profiler" perf --tier=full "${gate[@]}" --require-thresholds --json=-
says 'the full tier has no baselines'
expect 1 env WRONG=first/32 "$profiler" perf --tier=full "${gate[@]}" --out=gate
says 'to reproduce: .*--case=first/n32 .*--tier=full'

# The paired gate sees a case that only the full tier has.
printf '#!/bin/sh\nexec %s perf "$@"\n' "$profiler" >base
printf '#!/bin/sh\nTWICE=first/32 exec %s perf "$@"\n' "$profiler" >slower
chmod +x base slower
expect 0 kernelgate ab base slower --device=emu-wave64
expect 1 kernelgate ab base slower --device=emu-wave64 --tier=full
says '^first/n32 .* REGRESSION' 'to reproduce: .*--case=first/n32 .*--tier=full'
rm calls

expect 0 "$profiler" suite --out=whole --tag=nightly
says '^first +7 +5 +2$' '^second +3 +3$' "$huge" "$refused" '^kernelgate: 7/10, [0-9ms]+ left, second$'
measured first/{16,32,48,64,8} second/{16,32,8}
expect 0 cat whole/second.json
says '"tag": "nightly"' '"key": "emu-wave64"' '"complete": true' '"elements_checked": "32"'
expect 0 kernelgate compare whole whole
expect 2 "$profiler" suite --out=whole --tag=nightly
says 'first.json exists; --resume'
expect 2 "$profiler" suite --out=whole --tag=nightly --resume --verify=off
says 'other settings' 'there: .*verify=on'
expect 2 "$profiler" suite --out=whole --tag=nightly --resume --case='*/n8'
says 'first.json: it lists other cases'
expect 0 "$profiler" suite --out=whole --tag=nightly --resume
[[ ! -e calls ]] || fail "measured a finished case again"

expect 1 env WRONG=first/32 "$profiler" suite --out=wrong
says 'first/n32: wrong: 32 of 32 checked elements' '^WRONG \(1 of 10 cases\)$'
# A wrong result is the headline and the exit code, whatever else goes wrong.
wrong_run=(env WRONG=first/32 "$profiler" run first '--n=32,48')
for flags in --format=table --format=csv --out=calls/x; do
  expect 1 "${wrong_run[@]}" "$flags"
  says '^WRONG \(1 of 2 cases\)$'
done
expect 1 env HANG=first/48 "${wrong_run[@]}" --timeout=3s
says 'the kernel hangs' '^WRONG \(1 of 2 cases\)$'
echo 'ops: {first: {n: 32}}' >wrong.yaml
expect 1 env WRONG=first/32 "$profiler" sweep wrong.yaml --out=swept
says '^WRONG \(1 of 1 case\)$'
expect 0 env WRONG=first/32 "$profiler" suite --out=unverified --verify=off
says '^op +cases +unverified +unsupported$'
expect 2 "$profiler" suite --out=none --case=first/n13
rm calls

# A crash or a hang costs its own case alone, be it an op's first or its last.
expect 2 env CRASH=first/8,first/48,second/32 HANG=first/32 "$profiler" suite --out=crash --timeout=10s
says 'first/n8: error: .*died of signal 9' 'first/n32: error: the kernel hangs' 'first/n48: error' \
  '^first +7 +2 +2 +3$' '^second +3 +2 +1$'
expect 0 cat crash/second.json
says '"complete": true'
rm calls

# The case in which a run is interrupted, or killed outright, is measured again.
for ending in INTERRUPT:130 KILL:137; do
  expect "${ending#*:}" env "${ending%:*}=first/32" "$profiler" suite --out="$ending"
  [[ $ending != INTERRUPT* ]] || says 'interrupted; --resume measures the 8 cases left'
  measured first/{16,32,8}
  expect 0 "$profiler" suite --out="$ending" --resume
  says '^first +7 +5 +2$'
  measured first/{32,48,64} second/{16,32,8}
done

# An op that another card began starts again.
expect 130 env INTERRUPT=second/16 "$profiler" suite --out=moved
sed -i 's/"unit_id": "/&another-/' moved/*.json
rm calls
expect 0 "$profiler" suite --out=moved --resume
measured second/{16,32,8}

# Shards share a folder, and between them have each case once.
for shard in 1 2 3; do expect 0 "$profiler" suite --out=shards --shard=$shard/3; done
expect 0 diff <(grep -h '"id"' whole/*.json | sort) <(grep -h '"id"' shards/*.[123]of3.json | sort)

# A named suite spans ops. On the emulator, an op's own cases stand for the suite's.
expect 0 "$profiler" list --suite=ours
[[ $output == *first/n16 && $output != *second* ]] || fail "listed other cases"
rm calls
expect 0 "$profiler" run --suite=ours --all-variants
measured first/8
expect 0 "$profiler" test --suite=ours
measured first/100
expect 0 "$profiler" suite --suite=ours --out=ours
measured first/{16,8}
mkdir pinned
expect 0 kernelgate baseline update --suite=ours --thresholds=pinned -- "$profiler" perf
measured first/8
expect 1 env TWICE=first/8 "$profiler" perf --suite=ours --thresholds=pinned
measured first/8
for command in list run test 'suite --out=theirs' 'perf --measure=theirs.json'; do
  # shellcheck disable=SC2086
  expect 2 "$profiler" $command --suite=theirs
  says "unknown suite 'theirs'; the suites are ours"
done
expect 2 "$profiler" run second --suite=ours
says 'the chosen ops have no case in the suite ours'
expect 2 "$profiler" run first --suite=ours --n=4
says 'not both'
