#!/usr/bin/env bash
# Runs program.hip in the simulator, through the command.
set -euo pipefail
source testing/tests/expect.sh
kernelgate=$1 program=$2 mistakes=$3 work=$TEST_TMPDIR

# simulate CODE [FLAG...] -- ARGUMENT...
simulate() {
  local code=$1 flags=()
  while shift && [[ $1 != -- ]]; do flags+=("$1"); done
  expect "$code" "$kernelgate" sim --arch "$architecture" "${flags[@]}" -- "$program" "${@:2}"
}

for architecture in gfx90a gfx942 gfx950 gfx1100; do
  simulate 0 -- right
  says "^$architecture.* has waves of $([[ $architecture == gfx1100 ]] && echo 32 || echo 64)$" \
    '^run 2 of a format that is longer than one packet can hold: text  2.50 1099511627776%$'
  simulate 1 -- assert
  says 'runs <= limit' 'the kernel trapped'

  # The first block to fail is the one that is named, with any number of threads.
  simulate 1 --threads 3 -- gather 4 1
  says 'out of bounds: read of 4 bytes at offset 32768 of an allocation of 32768 bytes' \
    'at 0x[0-9a-f]+: global_load.* \(program\.hip:[0-9]+\)' 'in wave 0 of block \(32,0,0\) of Gather\('
  simulate 0 --no-checks -- gather 4 1
  simulate 1 -- gather 1 33
  says 'out of bounds: write of 4 bytes at offset 8316 of 8192 bytes of shared memory'

  simulate 1 -- race
  says "shared-memory race: no barrier lies between this .* and another wave's" \
    'at 0x[0-9a-f]+: ds_(read|load)' 'at 0x[0-9a-f]+: ds_(write|store)' 'Swap<false>'
  KERNELGATE_IGNORE_RACES=1 simulate 0 -- race
  simulate 1 -- reset
  says ResetLate
  simulate 0 -- discards
  simulate 1 -- uses
  says ReadAhead
  for mistake in no_event no_edge waits_in_turn; do
    simulate 1 -- $mistake
    says 'race between streams on offset 4 of' 'the read at .* of .*Add\(' 'the write at .*global_store'
    KERNELGATE_IGNORE_RACES=1 simulate 3 -- $mistake
    says "wrong: the second stream's result"
  done

  simulate 1 -- early_copy
  says 'race between streams' 'the read of a memcpy' 'the write at .*Increment'

  for threads in 1 3; do
    simulate 0 --threads $threads -- sharing
    simulate 1 --threads $threads -- lost_update
    says "global-memory race: nothing orders this write of offset 0 .* another block's write" 'block \(1,0,0\) of .*CountPlainly'
    simulate 1 --threads $threads -- in_place
    says "this write of offset 256 .* another block's read" 'first at .*global_load'
  done
  KERNELGATE_IGNORE_RACES=1 simulate 0 -- lost_update
  simulate 1 -- global_swap
  says "global-memory race: .* another wave's" 'SwapInGlobal<false>'
  simulate 1 -- late_clear
  says "this atomic of .* another block's write"

  # A launch that is run again to check its flags prints only once.
  expect 0 sh -c '"$@" | grep -c summed' sh "$kernelgate" sim --arch $architecture -- "$program" hand_over
  says '^1$'
  simulate 0 -- hand_over
  for mistake in early_flag no_writer_barrier no_reader_barrier far_flag own_lock forgotten_reader \
    overlapping_tickets fence_as_barrier print_as_barrier; do
    simulate 1 -- $mistake
    says "global-memory race: nothing orders this .* another block's"
  done
  simulate 1 -- no_fence
  says 'no fence lies between that and the flag' 'SumAndReset'
  simulate 1 -- one_kernel_twice
  says 'race between streams' AddRow
  simulate 1 -- distant_streams
  says 'race between streams' 'the write at .*SetAfterTicket'

  simulate 0 -- waits
  for mistake in load_once volatile_thrice swap_once distant_flag_once early_stage last_by_index \
    lock_once; do
    simulate 1 -- $mistake
    says "global-memory race: nothing orders this .* another block's" 'if a flag is set late'
  done
  simulate 1 -- flag_left_set
  says 'global-memory race' PassOnce
  simulate 3 -- look_back_once
  says 'wrong: a prefix sum'
  simulate 3 -- warn_if_unset
  # What is printed or counted is of the first run, and so the results must be too.
  simulate 0 -- printed_last_block
  simulate 0 --out "$work/last.json" -- last_block
  simulate 1 --out "$work/last.json" -- last_by_index
  simulate 1 -- forgotten_middle_reader
  says "this write .* another block's read"
  simulate 0 -- waits_on_streams
  for mistake in flag_once flag_no_fence lock_once lock_no_fence after_unlock beside_lock counter \
    late_clear early_clear semaphore; do
    simulate 1 -- stream_$mistake
    says 'race between streams'
  done

  simulate 0 -- wait
  simulate 1 -- no_wait
  says 'missing s_waitcnt vmcnt: a load may still be writing v[0-9]+' 'v_xor_b32' 'LoadByHand<false>'
  simulate "$([[ $architecture == gfx942 ]] && echo 3 || echo 0)" -- branch
  simulate 2 -- instruction
  says 'lacks the instruction v_cubeid_f32' 'UseGraphics'
done

architecture=gfx942
simulate 2 -- call
says 'the simulator lacks hipIpcCloseMemHandle'

# Each of 64 waves loads and stores 256 bytes, which are two sectors.
simulate 0 --threads 1 --out "$work/base.json" -- gather 1 1
expect 0 tr -d ' "\n' <"$work/base.json"
says 'key:sim-gfx942' 'id:program/Gather,[^}]*global_bytes_read:16384,global_bytes_written:16384,[^}]*global_requests:128,global_sectors:256,shared_requests:128,shared_bank_conflicts:0'
simulate 0 --threads 3 --out "$work/same.json" -- gather 1 1
expect 0 cmp "$work/base.json" "$work/same.json"
expect 0 "$kernelgate" compare "$work/base.json" "$work/same.json"
simulate 0 --out "$work/strided.json" -- gather 2 32
expect 1 "$kernelgate" compare "$work/base.json" "$work/strided.json"
says 'global_sectors 256 -> 384' 'shared_bank_conflicts 0 -> 7,936'

mkdir "$work/thresholds"
expect 0 "$kernelgate" baseline update --thresholds "$work/thresholds" "$work/base.json"
expect 0 "$kernelgate" check --thresholds "$work/thresholds" "$work/same.json"
expect 1 "$kernelgate" check --thresholds "$work/thresholds" "$work/strided.json"

# One command gates a program. Slower arithmetic fails, and so does a kernel that is only added.
gate=(--thresholds "$work/thresholds" --sim gfx942 --name wrap -- "$program" wrap)
expect 0 "$kernelgate" baseline update "${gate[@]}"
expect 0 grep 'clang version' "$work/thresholds/sim-gfx942/wrap.textproto"
expect 0 "$kernelgate" check --require-thresholds "${gate[@]}"
DIVIDES=1 expect 1 "$kernelgate" check "${gate[@]}"
says 'wrap/Wrap.*vector_instructions [0-9]+ -> ' 'baseline update.* --sim=gfx942 --name=wrap -- '
printf '#!/bin/sh\nADDS=1 exec "%s" "$@"\n' "$PWD/$program" >"$work/adds"
chmod +x "$work/adds"
expect 0 "$kernelgate" ab --sim gfx942 "$program" "$program" -- wrap
expect 1 "$kernelgate" ab --sim gfx942 "$program" "$work/adds" -- wrap
says 'launches 2 -> 4'

# An op's test, as the rocm back end builds it, sees a simulated device.
op_test() { expect "$1" "$kernelgate" sim --arch gfx942 -- "$mistakes" "--case=mistakes$2"; }
op_test 0 ''
op_test 1 /overrun
says 'on sim-gfx942' 'read of 4 bytes at offset 512 of tensor x of 512 bytes'
op_test 1 /unwritten
says 'depends on memory that nothing wrote' 'a read of shared memory that the block has not written'
op_test 1 /ignored_fault
says 'of tensor x'
op_test 1 /block_order
says 'global-memory race'
op_test 1 /side_stream
says 'missing event'

# A program that fails leaves no counts that could pass.
simulate 1 --out "$work/same.json" -- gather 4 1
expect 2 "$kernelgate" compare "$work/base.json" "$work/same.json"
expect 1 "$kernelgate" sim --arch gfx942 --out "$work/same.json" -- sh -c "$program gather 4 1 | cat"
expect 2 "$kernelgate" sim --arch gfx942 --out "$work/same.json" -- true
says 'launched no kernel'
[[ ! -e $work/same.json ]] || fail "left an earlier run's counts"

expect 7 "$kernelgate" sim --arch gfx942 -- sh <<<'exit 7'
expect 2 "$kernelgate" sim --arch gfx942 -- ./absent
says 'cannot start ./absent'
expect 2 "$kernelgate" sim -- "$program"
says 'needs --arch'
expect 2 env KERNELGATE_SIM_LLVM="$work/base.json" "$kernelgate" sim --arch gfx942 -- "$program" wait
says 'cannot load LLVM'
