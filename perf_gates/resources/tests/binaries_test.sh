#!/usr/bin/env bash
# Lists, compares and gates binaries of every kind that are made from planted.cu.
set -euo pipefail
source testing/tests/expect.sh
unset KERNELGATE_REQUIRE_THRESHOLDS
kernelgate=$PWD/tools/kernelgate
tests=$PWD/perf_gates/resources/tests
cd "$TEST_TMPDIR"
resources() { "$kernelgate" resources "$@"; }

if [[ $BACKEND == cuda ]]; then
  architecture=sm_90
  flags=(-ccbin="$HOST_COMPILER" "-gencode=arch=compute_90a,code=sm_90a" "-Xcompiler=-fPIC")
  compressed=-Xfatbin=-compress-all
  bare=(-cubin)
  relocatable=-rdc=true
else
  architecture=gfx942
  flags=(-x hip -nogpuinc -nogpulib -fno-hip-new-launch-api --offload-arch=gfx942 -fPIC)
  compressed=--offload-compress
  bare=(--cuda-device-only --no-gpu-bundle-output -c)
  relocatable=-fgpu-rdc
fi
# compile FILE PLANTED FLAG...
compile() {
  expect 0 "$DEVICE_COMPILER" "${flags[@]}" -O3 -DHARMLESS=0 -DPLANTED="$2" "${@:3}" \
    "$tests/planted.cu" -o "$1"
}
compile base.o 0 -c
compile worse.o 1 -c "$compressed"
compile renamed.co 1 "${bare[@]}" -DHungry=Starving
compile relocatable.o 0 -c "$relocatable"
echo 'int host;' | "$HOST_COMPILER" -fPIC -c -x c - -o host.o
link() { "$HOST_COMPILER" -shared -Wl,--allow-multiple-definition -o "$@"; }
mkdir -p old new folder/inner
link old/libk.so.1.0 base.o host.o
link new/libk.so.2 base.o worse.o
ar rc with_a_long_name.a host.o base.o
ar rcT thin.a host.o base.o
{
  printf '!<arch>\n%-48s%-10s`\nbase.o\0\0' '#1/8' $(($(stat -c %s base.o) + 8))
  cat base.o
} >bsd.a
cp base.o host.o "$tests/planted.cu" folder/inner
ln -s inner/base.o folder/link.o
ln -s .. folder/inner/loop

for binary in old/libk.so.1.0 with_a_long_name.a thin.a bsd.a folder; do
  expect 0 resources --base base.o --head "$binary"
  says '^PASS \(kernels: [0-9]+ unchanged\)' "^$architecture +([0-9]+) +\1 "
done
KERNELGATE_REQUIRE_THRESHOLDS=1 expect 0 resources --list worse.o
says '^instructions +vector' "^kernel +worse.o \($architecture\): Spilling: .*spilled_bytes" \
  '^ +instructions: vector [0-9]+, .*scratch memory'
[[ $(grep -m1 '^kernel' <<<"$output") == *Spilling* ]] || fail "the worst kernel is not first"
expect 0 resources --list --kernel 'Mul*ing' --arch "$architecture" --json=- base.o
says '"matrix_instructions": 3' '"NOT_GATED": 1$'
expect 2 resources --list --kernel Absent base.o
says 'no kernel matches Absent'
expect 2 resources --list --arch gfx1 base.o
says "it has $architecture"

# A good build of a kernel does not hide a bad one, and nor does a new name.
expect 1 resources --base old --head new
says '^REGRESSION .*Spilling: a new spill.*in 1 of 2 distinct builds.*scratch memory \+[0-9]+'
expect 0 resources --base new --head new
# The order of a link does not matter, but two files of an archive may not trade their figures.
link reordered.so worse.o base.o
expect 0 resources --base new --head reordered.so
mkdir swapped
cp base.o swapped/worse.o
cp worse.o swapped/base.o
ar rc both.a base.o worse.o
ar rc reordered.a worse.o base.o
ar rc traded.a swapped/worse.o swapped/base.o
expect 0 resources --base both.a --head reordered.a
expect 1 resources --base both.a --head traded.a
expect 1 resources --base base.o --head renamed.co
says '^REGRESSION .*Starving: lost occupancy: renamed from Hungry'

expect 2 resources old/libk.so.1.0
says 'it has no baselines' 'to record it: .*baseline resources old/libk.so.1.0'
expect 0 "$kernelgate" baseline resources old/libk.so.1.0
file=thresholds/$architecture/libk.so.binary.resources.textproto
sed -i 's/^compiler: .*/compiler: "another 1.0"/' "$file"
expect 0 resources old/libk.so.1.0
says '^compiler .*from another 1.0 to ' '^PASS'
expect 1 resources new/libk.so.2
expect 1 "$kernelgate" baseline resources new/libk.so.2
expect 0 "$kernelgate" baseline resources new/libk.so.2 --reason=Meant
expect 0 resources new/libk.so.2
cp reordered.so libk.so.3
expect 0 resources libk.so.3
mkdir "thresholds/${architecture}0"
sed "s/\"$architecture\"/\"${architecture}0\"/" "$file" >"${file/$architecture/${architecture}0}"
expect 2 resources new/libk.so.2
says '^MISSING' "it is gone \(${architecture}0\)"

# An op's libraries are gated as its own objects are.
list() {
  echo "thresholds: 'ops'" >op.objects
  printf "libraries { source: '//a:k' path: '%s' }\n" "$@" >>op.objects
}
list with_a_long_name.a host.o
expect 0 "$kernelgate" baseline resources op.objects
says "wrote ops/$architecture/a-k.binary.resources.textproto"
list old/libk.so.1.0
expect 0 resources --require-thresholds op.objects
list worse.o
expect 1 resources op.objects
for empty in relocatable.o host.o; do
  list "$empty"
  expect 0 resources op.objects
  KERNELGATE_REQUIRE_THRESHOLDS=1 expect 2 resources op.objects
  says 'no kernel was found in //a:k'
done
echo 'no_kernels: true' >>op.objects
expect 0 resources --require-thresholds op.objects

# What cannot be read never passes.
expect 2 resources --list host.o
says 'host.o holds no AMD or NVIDIA device code'
gzip -k base.o
expect 2 resources --base base.o --head base.o --head base.o.gz
says 'base.o.gz: it is no ELF file'
: >folder/empty.co
expect 2 resources --list folder
says 'folder/empty.co: it is empty'
rm folder/empty.co
# This zeroes the offset of the section headers.
{ head -c 40 old/libk.so.1.0 && head -c 8 /dev/zero && tail -c +49 old/libk.so.1.0; } >folder/headless
expect 2 resources --list folder
says 'folder/headless: its section headers'
rm folder/headless
expect 2 resources --base relocatable.o --head relocatable.o
says 'no machine code.* relocatable (HIP|CUDA) code in relocatable.o'
expect 2 resources --base base.o --head base.o --head relocatable.o
says '^NOT JUDGED .*no machine code has changed'
expect 0 resources --base base.o --base relocatable.o --head base.o --head relocatable.o
for binary in with_a_long_name.a renamed.co old/libk.so.1.0; do
  head -c "$(($(stat -c %s "$binary") / 2))" "$binary" >folder/cut
  expect 2 resources --base base.o --head folder --json=report.json
  says 'folder/cut: .*(not a whole|damaged)'
  expect 0 grep '"exit_code": 2' report.json
done

if [[ $BACKEND == rocm ]]; then
  llvm=$(dirname "$(readlink -f "$DEVICE_COMPILER")")
  # Device libraries from an older clang leave their name too, before or after the compiler's.
  for comments in 'clang version 9.9.9\0clang version 21.1.8' 'clang version 21.1.8 (a)\0clang version 21.1.0'; do
    printf '%b\0' "$comments" >comments
    expect 0 "$llvm/llvm-objcopy" --update-section .comment=comments renamed.co mixed.co
    expect 0 resources --list mixed.co
    says "^$architecture .* clang version 21.1.8$"
  done

  flags=("${flags[@]/--offload-arch=*/-w}")
  for each in gfx908 gfx950 gfx1030 gfx1100 gfx1201; do
    compile "$each.hsaco" 0 "${bare[@]}" --offload-arch=$each
  done
  expect 0 "$tests/agree_with_llvm.py" "$kernelgate" "$llvm" renamed.co ./*.hsaco
fi
