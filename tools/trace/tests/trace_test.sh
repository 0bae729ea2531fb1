#!/usr/bin/env bash
# Gates programs with --trace, on a mock CUPTI and a mock rocprofv3.
set -euo pipefail
source testing/tests/expect.sh
mocks=$PWD/tools/trace/tests
PATH=$TEST_TMPDIR/bin:$PWD/tools:$mocks:$PATH
export KERNELGATE_CUPTI=$mocks/libcupti.so KERNELGATE_HOST_ROOT=$TEST_TMPDIR/root ROCM_PATH=$TEST_TMPDIR
export HOME=$TEST_TMPDIR KERNELGATE_LOCK_DIR=$TEST_TMPDIR
unset KERNELGATE_REQUIRE_THRESHOLDS {CUDA,HIP,ROCR}_VISIBLE_DEVICES
mkdir -p "$TEST_TMPDIR"/{bin,project/thresholds}
cd "$TEST_TMPDIR/project"

# script PATH TEXT
script() {
  printf '#!/usr/bin/env bash\n%s\n' "$2" >"$1"
  chmod +x "$1"
}
# program PATH EVENT...
program() { script "$1" "exec mock_program $(printf '"%s" ' "${@:2}")"; }
# against CODE EVENT...: gates a program with these events against `base`, and against its baselines.
against() {
  program app "${@:2}"
  expect "$1" kernelgate check --trace --thresholds=thresholds app
  stored=$output
  expect "$1" kernelgate ab --trace base app
}
both_say() {
  says "$@"
  output=$stored says "$@"
}
offered() { grep -m1 -oP "to $1: \K.*" <<<"$output" | sed 's/SAY WHY IT IS SLOWER/On purpose/'; }

script ../bin/nvidia-smi 'exit 0'
expect 2 kernelgate check --trace --thresholds=thresholds -- mock_program
says 'found no GPU' --sim
# shellcheck disable=SC2016 # The mock expands it.
script ../bin/nvidia-smi '[[ $1 != --query-gpu=* ]] ||
  for i in 0 1; do
    echo "$i, GPU-$i, 9.0, 570.86, Disabled, 345, 1980, 700, 700, Not Active, Not Active, NVIDIA H100 80GB HBM3"
  done'

# The two small kernels are too small a share for the total to show a change in them.
gemm='kernel _Z4GemmILi128EEvPf 20 1000000 64 96'
add='kernel _Z3AddPf 20 20000 512 16'
relu='kernel _Z4ReluPf 20 10000 512 12'
program base "$gemm" "$add" "$relu"
cp base app
expect 0 kernelgate baseline update --trace --thresholds=thresholds app
says 'added +sm_90-h100 +app/Gemm<128>/grid64_block128x2: 1.00 ms' 'app: 20.6 ms' 'app/launches'
cp -R thresholds first
against 0 "$gemm" "$add" "$relu" 'upload 4096 9000000'
both_say '5 cases: 5 passed'
expect 0 kernelgate calibrate --trace --processes=2 app
says 'false-alarm rate 0%'
expect 2 kernelgate check --trace --thresholds=thresholds --device=gfx942-mi300x app
says 'wrong device'

# One slower kernel is named, with its resources and shape.
against 1 "$gemm" 'kernel _Z3AddPf 20 22000 512 40' "$relu"
both_say '^app/Add/grid512_block128x2: .*\+10.0%' '1 regression, 4 passed' 'registers 16 to 40' \
  'Add, launched 20 times: grid 512, block 128x2, 40 registers, 1,024 B of shared memory'
expect 1 bash -c "$(offered reproduce)"
says '1 case: 1 regression'
sed -i 's/570.86/580.10/' ../bin/nvidia-smi
expect 1 kernelgate check --trace --thresholds=thresholds app
says 'driver 570.86 to 580.10'

# A kernel of 1 us may rise by what the tracer cannot resolve, and no more.
program short "$gemm" 'kernel Once 1 1000 1 8' 'kernel Often 400 1000 1 8'
program app "$gemm" 'kernel Once 1 1400 1 8' 'kernel Often 400 1040 1 8'
expect 0 kernelgate ab --trace --strict short app
program app "$gemm" 'kernel Once 1 2400 1 8' 'kernel Often 400 1070 1 8'
expect 1 kernelgate ab --trace short app
says '2 regressions'

# Renamed, reshaped, fused and split kernels pass while they are no slower.
against 0 "$gemm" 'kernel _Z4PlusPf 20 20000 256 16' "$relu"
both_say '1 removed'
against 0 "$gemm" 'kernel _Z7AddReluPf 20 29000 512 20'
against 0 "$gemm" 'kernel _Z3AddPf 20 27000 512 20'
both_say '1 removed'
against 0 "$gemm" 'kernel _Z3AddPf 20 9000 512 16' 'kernel _Z4RestPf 20 11000 512 16' "$relu"
both_say '1 added'
against 0 "$gemm" 'kernel _Z3AddPf 20 10000 512 16' 'kernel _Z4RestPf 20 20000 512 12'

# They fail where they are slower, even if the total cannot show it.
against 1 "$gemm" 'kernel _Z3AddPf 20 24000 2048 16' "$relu"
both_say '^app/Add/grid2048_block128x2: ' '\+20.0%' 'grid 512 to 2048' '1 regression'
against 1 "$gemm" 'kernel _Z7AddReluPf 20 36000 512 20'
both_say '^app/AddRelu/' '\+20.0%'
against 1 "$gemm" 'kernel _Z3AddPf 20 36000 512 20'
# A split and new work show in the total, which names what has grown.
against 1 'kernel _Z4HalfPf 40 600000 64 96' "$add" "$relu"
both_say '^app: ' '24.0 ms more in Half, launched 40 times: grid 64'
against 1 "$gemm" "$add" "$relu" 'copy 4096 3000000' 'memset 64 2000000'
both_say '3.00 ms more in memcpy/bytes4096' '2.00 ms more in memset/bytes64'
# So many launches cost more than the tolerance, and fill more than one buffer.
against 1 "$gemm" 'kernel _Z3AddPf 40000 10 512 16' "$relu"
both_say '^app/launches: launches 60 -> 40,040'
# Fewer iterations do not pay for a slower kernel.
against 1 'kernel _Z4GemmILi128EEvPf 10 1000000 64 96' 'kernel _Z3AddPf 10 24000 512 16' 'kernel _Z4ReluPf 10 10000 512 12'

# An update needs a reason for a slower replacement, and drops the baselines of what it replaces.
program app "$gemm" 'kernel _Z7AddReluPf 20 36000 512 20'
expect 1 kernelgate baseline update --trace --thresholds=thresholds --keep-going app
says 'slower than what it replaces'
expect 0 diff -r first thresholds
expect 1 kernelgate check --trace --thresholds=thresholds app
expect 0 bash -c "$(offered accept)"
says 'pruned .*app/Add/' 'pruned .*app/Relu/' 'added .*app/AddRelu/'
expect 0 kernelgate check --trace --thresholds=thresholds app
says '4 cases: 4 passed'
cp -R first/* thresholds

# An autotuner that picks by process is no regression, and does not hide one.
tuned="echo >>runs; if ((\$(wc -l <runs) % 3)); then pick='_Z1APf 20 5000 8 16'; else pick='_Z1BPf 21 5000 4 16'; fi"
script tuned "$tuned; exec mock_program '$gemm' \"kernel \$pick\" \"kernel _Z3AddPf 20 \${ADD:-20000} 512 16\""
script slower 'ADD=22000 exec ./tuned'
expect 0 kernelgate ab --trace tuned tuned
expect 1 kernelgate ab --trace tuned slower
says '^slower/Add/' '1 regression'
expect 0 kernelgate baseline update --trace --thresholds=thresholds tuned
expect 0 kernelgate check --trace --thresholds=thresholds tuned
expect 0 kernelgate calibrate --trace --processes=2 tuned
rm thresholds/*/tuned.textproto

# A kernel that is too noisy for a baseline is not later taken for a new one.
# shellcheck disable=SC2016 # The program expands them.
script noisy 'echo >>runs; exec mock_program "$@" "kernel Noisy 1 $((100000 + $(wc -l <runs) % 3 * 20000)) 1 1"'
noisy() { expect "$1" kernelgate "${@:3}" --trace --thresholds=thresholds -- ./noisy "${events[@]}"; says "$2"; }
events=("$gemm" "$add" "$relu")
noisy 0 'added .*noisy/Add/' baseline update
events=("$gemm" "$add" 'kernel _Z7AddReluPf 10 20000 512 20')
noisy 0 '1 removed' check
events=("$gemm" 'kernel _Z4PlusPf 20 24000 512 16' "$relu")
noisy 1 '^noisy/Plus/.*\+20.0%' check
rm thresholds/*/noisy.textproto

# A command has the GPUs that it can see to itself, and a program of ours in it does not wait.
# shellcheck disable=SC2016 # The program expands them.
script locks 'for lock in "$HOME"/kernelgate-*.lock; do flock -ns "$lock" true || echo "${lock##*/kernelgate-}"; done | xargs >held
  flock -n "$KERNELGATE_LOCK_DIR/kernelgate-GPU-1.lock" "$@"'
holds() { [[ $(<held) == "$1" ]] || fail "held '$(<held)', not '$1'"; }
for choice in 0,1/'GPU-0.lock GPU-1.lock' 1/GPU-1.lock GPU-0/GPU-0.lock /; do
  CUDA_VISIBLE_DEVICES=${choice%/*} expect 0 kernelgate ab --trace locks locks -- ./base
  holds "${choice#*/}"
done
expect 0 kernelgate ab --results=- locks locks -- printf 'function,N,rocblas-Gflops,us\nscal,8,1,5\n'
holds 'GPU-0.lock GPU-1.lock'

# Every process counts once, be it a child, a fork, or one that never uses the GPU.
script family "mock_program '$gemm' fork && mock_program _exit && mock_program '$add' '$relu'"
expect 0 kernelgate ab --trace base family
says '5 cases: 5 passed'

# A program's own CUPTI comes before any other.
mkdir own
cp "$mocks/libcupti.so" own/libcupti.so.12
OWN_CUPTI=$PWD/own/libcupti.so.12 expect 0 kernelgate ab --trace base base
says '5 cases: 5 passed'
KERNELGATE_CUPTI=absent.so expect 2 kernelgate ab --trace base base
says 'cannot load CUPTI .*absent.so'
MOCK_CUPTI_REFUSES=1 expect 2 kernelgate ab --trace base base
says 'could not trace kernels: CUPTI_ERROR_INSUFFICIENT_PRIVILEGES'

# A profiler in the program leaves the trace whole, or is named, even if it starts before any kernel.
against 0 "$gemm" polite-profiler "$add" "$relu"
both_say '5 cases: 5 passed'
script family "./base && mock_program profiler '$gemm'"
expect 2 kernelgate ab --trace base family
says 'another profiler'

# A trace with a gap never passes, whether that is in the first process or a later one.
for mishap in 'drop 7/dropped 7 records' '_exit/did not write all its records' 'fail/exited with 3' \
  'profiler/another profiler' 'kernel _Z4LatePf 1 0 1 1/no time for _Z4LatePf'; do
  program app "$gemm" "$add" "$relu" "${mishap%/*}"
  expect 2 kernelgate ab --trace base app
  says "${mishap#*/}"
  script later '[[ -e started ]] && exec ./app; touch started; exec ./base'
  rm -f started
  expect 2 kernelgate ab --trace base later --case='*/Add/*'
  says "${mishap#*/}"
done
expect 2 kernelgate ab --trace base mock_program
says 'launched no kernel'
expect 2 kernelgate ab --trace base true
says 'no process loaded the tracer'

# A pull request and a bisection trace each commit's own copy.
commit() { git add app thresholds && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m "$1"; }
git init -q -b main
cp base app
commit first
commit second
git checkout -q -b work
program app "$gemm" 'kernel _Z4PlusPf 20 20000 512 16' "$relu"
expect 0 kernelgate baseline update --trace --thresholds=thresholds app
expect 0 kernelgate pr --base main --trace -- ./app
git checkout -q .
program app "$gemm" 'kernel _Z4PlusPf 20 26000 512 16' "$relu"
expect 1 kernelgate pr --base main --trace -- ./app
says 'app/Plus/.*paired and stored' 'Plus, in place of Add'
expect 0 bash -c "$(offered accept)"
expect 1 kernelgate pr --base main --trace -- ./app
expect 0 kernelgate pr --base main --trace --approve-thresholds -- ./app
says '1 waived'
# The machine that only builds needs no GPU.
PATH=${PATH#*:} expect 0 kernelgate pr --base main --trace --build-only=../job -- ./app
expect 1 bash -c "${output##*then: }"
says 'Plus, in place of Add'
commit third
commit fourth
expect 0 kernelgate bisect --good HEAD~3 --trace -- ./app
says 'The first slow commit is [0-9a-f]+ third'

# On AMD, rocprofv3 writes a file for each process.
script ../bin/nvidia-smi 'exit 0'
install "$mocks/mock_rocprofv3.sh" ../bin/rocprofv3
mkdir -p ../root/sys/class/kfd/kfd/topology/nodes/{1,2} ../root/dev/dri
touch ../root/dev/{kfd,dri/renderD0}
for node in 1 2; do
  printf 'simd_count 1216\nsimd_per_cu 4\ngfx_target_version 90402\ndevice_id 29857\nlocation_id %s\n' \
    $((node * 0x1b00)) >"../root/sys/class/kfd/kfd/topology/nodes/$node/properties"
done
# shellcheck disable=SC2016 # The program expands them.
script hip 'echo "11 gemm 900000 16384"; echo "12 scale ${SCALE:-10000} 1024"; exit "${CODE:-0}"'
hip=(--trace --thresholds=thresholds -- ./hip)
expect 0 kernelgate baseline update "${hip[@]}"
says 'added +gfx942-mi300x +hip: 910 us'
expect 0 kernelgate check "${hip[@]}"
SCALE=12000 expect 1 kernelgate check "${hip[@]}"
says '^hip/scale/grid4_block256: ' 'grid 4, block 256, 24 registers, 512 B of shared memory'
ROCR_VISIBLE_DEVICES=1,0 HIP_VISIBLE_DEVICES=0 expect 0 kernelgate ab --trace locks locks -- ./hip
holds 0000-36-00-0.lock
CODE=4 expect 2 kernelgate check "${hip[@]}"
says 'exited with 4'
expect 2 kernelgate check --trace --thresholds=thresholds -- true
says 'launch no kernel'
# A process that starts HSA must leave a trace, or leave in good order.
worker() { expect "$1" kernelgate ab --trace . . -- bash -c "./hip; mock_hip_program $2"; }
worker 0 _exit
worker 0 hsa
worker 0 "hsa 'sum 5000 256' _exit"
says '/sum/'
worker 2 'hsa _exit'
says 'did not write all its records'
