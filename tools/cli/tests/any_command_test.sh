#!/usr/bin/env bash
# Gates commands that know nothing of kernelgate.
# shellcheck disable=SC2016 # The scripts that this one writes expand their own variables.
set -euo pipefail
source testing/tests/expect.sh
PATH=$PWD/tools:$TEST_TMPDIR:$PATH
export HOME=$TEST_TMPDIR KERNELGATE_LOCK_DIR=$TEST_TMPDIR
unset KERNELGATE_REQUIRE_THRESHOLDS
mkdir -p "$TEST_TMPDIR/project/thresholds"
cd "$TEST_TMPDIR/project"

# script PATH TEXT
script() {
  printf '#!/usr/bin/env bash\n%s\n' "$2" >"$1"
  chmod +x "$1"
}
# What rocblas-bench prints for a time in microseconds.
script ../table 'printf "function,N,rocblas-Gflops,us\nscal,8,1,%s\naxpy,8,1,50\n" "$1"'
offered() { grep -m1 -oP "to $1: \K.*" <<<"$output" | sed 's/SAY WHY IT IS SLOWER/On purpose/'; }

# A command may ignore flags that it does not know, refuse them, or answer them with its help.
script ignores 'echo old >>order; table 100'
script refuses '[[ $# == 0 ]] || { echo Usage >&2; exit 2; }; echo new >>order; table 110'
script helps '[[ $# == 0 ]] || { echo Usage; exit; }; table 100'
expect 0 kernelgate ab ignores helps
says '2 cases: 2 passed'
rm order
expect 1 kernelgate ab ignores refuses
says '\+10.0%' '1 regression, 1 passed'
# The last twelve processes are six pairs.
[[ $(tail -n 12 order | paste - - | grep -cE 'old.new|new.old') == 6 ]] || fail "did not interleave"
expect 1 bash -c "$(offered reproduce)"
says '1 case: 1 regression'

script bench 'table "$1"'
expect 1 kernelgate ab './bench 100' 'TIME=120 && ./bench $TIME'
says '\+20.0%'
mkdir old new bash
echo 100 >old/time
echo 120 >new/time
script reads 'table "$(<time)"'
expect 1 kernelgate ab old new -- bash ../reads
says '\+20.0%'
expect 1 bash -c "$(offered reproduce)"

expect 2 kernelgate ab old new
says 'to run a command in it'

# Neither folder's command finds its code in the other, whatever the search paths say.
script old/part 'table 100'
script new/part 'table 120'
for folder in old new; do
  PATH=$PWD/$folder:$PATH expect 1 kernelgate ab old new --results=- -- sh -c part
  says '\+20.0%'
done

# One op holds all its cases, so one that is gone fails.
stored=(--device=runner --thresholds=thresholds)
expect 0 kernelgate baseline update "${stored[@]}" -- bash bench 100
says 'runner/bench.textproto'
expect 0 kernelgate check "${stored[@]}" -- ./bench 101
expect 1 kernelgate check "${stored[@]}" -- env SIZE=8 ./bench 110
script short 'table 100 | head -n 2'
expect 2 kernelgate check "${stored[@]}" --name=bench short
says 'axpy.*there is no such case'
# A gate of all ops does not take it for a deleted op, unless the file says that it is none.
expect 0 kernelgate baseline quarantine "${stored[@]}" --op=other --case=other/noisy --reason=Noisy --expires=2999-01-01
expect 0 kernelgate baseline update "${stored[@]}" --name=other --results=- -- sh -c 'table 7 | sed s/,8,/,9,/'
expect 0 kernelgate check "${stored[@]}" --whole-suite -- ./bench 100
sed -i /origin:/d thresholds/runner/other.textproto
expect 2 kernelgate check "${stored[@]}" --whole-suite --json=report.json -- ./bench 100
expect 0 grep -F "\"working_folder\": \"$(pwd -P)\"" report.json
rm thresholds/runner/other.textproto
# But a tool's file that has lost one of its ops is not the whole suite.
mkdir by_file
for i in 1 2 3; do table 100 >"all$i.csv" && ./short >"some$i.csv"; done
expect 0 kernelgate baseline update --device=runner --thresholds=by_file all?.csv
expect 2 kernelgate check --device=runner --thresholds=by_file --whole-suite some?.csv
says 'axpy'
rm -r by_file all?.csv some?.csv
expect 0 kernelgate calibrate --processes=2 -- ./bench 100
says 'of 4 unchanged processes'

# Results may be in a file, and in any columns.
columns=(--name-column=kernel --name-column=size --time-column=t --time-unit=ms)
script writes 'echo log; printf "kernel,size,t\nadd,4,%s\n" "$2" >>"$1"'
expect 0 kernelgate baseline update "${stored[@]}" "${columns[@]}" -- ./writes '{results}' 2
says '2.00 ms'
expect 1 kernelgate check "${stored[@]}" "${columns[@]}" -- ./writes '{results}' 3
expect 1 bash -c "$(offered reproduce)"
./writes a.csv 2 && ./writes b.csv 4
expect 1 kernelgate compare a.csv b.csv "${columns[@]}"
says '\+100'
expect 0 kernelgate history add a.csv --device=runner "${columns[@]}"
expect 0 kernelgate report a.csv --out=page.html "${columns[@]}"
expect 2 kernelgate check "${stored[@]}" --time-column=t -- ./writes '{results}' 3
says 'go together'

# A file from an earlier run is not read, appended to or lost.
cp a.csv kept.csv
expect 1 kernelgate check "${stored[@]}" "${columns[@]}" --results=a.csv -- ./writes a.csv 3
says '\+50.0%'
expect 2 kernelgate check "${stored[@]}" "${columns[@]}" --results=a.csv -- ./writes elsewhere.csv 2
says 'did not write a.csv'
script once '[[ -e ran ]] || ./writes new.csv 2; touch ran'
expect 2 kernelgate check "${stored[@]}" "${columns[@]}" --results=new.csv --name=writes once
says 'did not write new.csv'
expect 0 cmp a.csv kept.csv
expect 2 kernelgate check "${stored[@]}" --results=old bench
says 'not a plain file'
# Two gates at once take turns with it.
script waits 'touch waiting; sleep 0.1; ./writes a.csv "$1"'
shares=(kernelgate check "${stored[@]}" "${columns[@]}" --results=a.csv --name=writes)
"${shares[@]}" -- ./waits 2 >first.log 2>&1 &
until [[ -e waiting ]] || ! kill -0 $!; do sleep 0.02; done
expect 0 "${shares[@]}" -- ./waits 2
wait $! || fail "the first gate said: $(<first.log)"
expect 0 cmp a.csv kept.csv

# Nothing passes a command that fails or says nothing readable, at first or later.
for mishap in 'table 100; exit 3/exited with 3' ':/printed nothing' 'echo done/found no results' \
  'table 100; kill -SEGV $$/signal 11' 'table 100; exec sleep 60/timed out'; do
  script broken "${mishap%/*}"
  script later '[[ -e started ]] && exec ./broken; touch started; table 100'
  rm -f started
  for head in broken later; do
    expect 2 kernelgate ab ignores "$head" --results=- --timeout=2s --max-processes=1
    says "${mishap#*/}"
  done
done
script broken 'table 100; exit 3'
for head in './broken | tee log' './broken; true'; do
  expect 2 kernelgate ab ignores "$head"
  says 'exited with 3'
done
script broken 'echo "no such option" >&2'
expect 2 kernelgate ab ignores broken
says 'printed nothing.*no such option'
# A tool may tell of a failure on standard error alone.
script ck 'echo "Perf: 0.5 ms, 10 TFlops, 100 GB/s, DeviceGemm<256>"; echo "$1" >&2'
expect 0 kernelgate ab './ck warning' './ck warning'
expect 1 kernelgate ab './ck warning' './ck "Error: Incorrect results!"'
says WRONG 'Incorrect results'
expect 2 kernelgate ab ignores 'table 100; echo Memory access fault >&2'
says 'standard error says .Memory access fault'
script broken 'echo "took $$"'
expect 2 kernelgate ab ignores broken
says 'found no results'
script grows 'table 100; [[ ! -e grown ]] || echo dot,8,1,5; touch grown'
expect 2 kernelgate ab ignores grows --results=-
says 'only some processes report'

# pr and bisect run the command in a copy of each commit.
commit() { git add source make thresholds && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m "$1"; }
git init -q -b main
echo 'table 100' >source
script make '(echo "#!/usr/bin/env bash" && cat source) >built && chmod +x built'
commit first
git checkout -q -b work
pr() { expect "$1" kernelgate pr --base main "${@:2}" -- ./built; }
pr 0 --build=./make
says 'the command has no baselines' '2 passed'
echo 'table 120' >source
pr 1 --build=./make
says '\+20.0%'
expect 1 bash -c "$(offered reproduce)"
pr 2
says 'in the merge base, cannot run ./built' --stored-only
pr 2 --build=false
says 'the head does not build'
expect 2 kernelgate pr --base main -- "$PWD/built"
says 'use a relative path'
# One machine builds both sides, with the working tree's edits and new files, and another measures.
echo 'bash extra' >source
echo 'table 130' >extra
pr 0 --build=./make --build-only=job
says 'then: kernelgate pr --measure=job .*-- ./built'
expect 0 cat job/head/share/doc/kernelgate/{LICENSE,third_party/PACKAGES}
says 'Apache License' protobuf
# Neither side may reach the other's code, or the working tree around the job.
expect 2 kernelgate pr --measure=job -- sh -c 'git rev-parse --show-toplevel && ./built'
says 'not a git repository'
for tree in head-tree tree; do
  PATH=$PWD/job/$tree:$PATH expect 2 kernelgate pr --measure=job -- built
  says 'both sides would run the code there'
done
# A job leaves out an earlier one, and a file that git has just been told to ignore.
git rm -q --cached make
echo /make >>.git/info/exclude
pr 0 --build='touch built' --tolerance=1% --build-only=../second
says 'measure=../second --tolerance=1%'
[[ ! -e ../second/head-tree/make && ! -e ../second/head-tree/job ]] || fail "a job carries ignored files"
git add -f make
project=$PWD
mkdir ../elsewhere
mv job ../elsewhere
rm extra
echo 'table 120' >source
cd ../elsewhere
expect 1 job/head/bin/kernelgate pr --measure=job -- ./built
says '\+30.0%'
expect 1 bash -c "$(offered reproduce)"
PATH=$PWD/job/head-tree:$PATH expect 1 kernelgate pr --measure=job -- built
PATH=$project:$PATH expect 2 kernelgate pr --measure=job -- built
says 'both sides would run the code there'
ln -s job link
expect 2 kernelgate pr --measure=job -- "$PWD/link/head-tree/built"
says 'use a relative path'
expect 2 kernelgate pr --measure=job -- "$(pwd -P)/job/head-tree/built"
says 'use a relative path'
expect 2 kernelgate pr --measure=job
says 'was built for a command'
cd ../project
PATH=$PWD:$PATH expect 1 kernelgate pr --measure=../elsewhere/job -- built
says '\+30.0%'
# The environment does not lead the merge base's command back into the working tree.
PATH=$PWD:$PATH expect 1 kernelgate pr --base main --build=./make -- built
says '\+20.0%'
WORKSPACE=$PWD expect 1 kernelgate pr --base main --build=./make --results=- -- sh -c '"$WORKSPACE/built"'
says '\+20.0%'
mkdir -p unbuilt venv/bin
cp built unbuilt/program
PATH=$PWD/unbuilt:$PATH expect 2 kernelgate pr --base main -- program
says 'in the merge base, cannot run program'
touch venv/pyvenv.cfg
script venv/bin/interpreter 'bash "$1"'
PATH=$PWD/venv/bin:$PATH expect 1 kernelgate pr --base main --results=- -- interpreter source
says '\+20.0%'
# Nor does a Python package that was installed from it.
site=$TEST_TMPDIR/site
mkdir -p "$site/mine-1.dist-info"
touch "$site/mine.py" unbuilt/linked.py
printf 'Name: mine\n' >"$site/mine-1.dist-info/METADATA"
echo mine.py,, >"$site/mine-1.dist-info/RECORD"
echo "{\"url\": \"file://${PWD// /%20}\", \"dir_info\": {}}" >"$site/mine-1.dist-info/direct_url.json"
# in_script CODE COMMAND: gates a script that runs that command first.
in_script() {
  script ../with_python "$2 && bash source"
  expect "$1" kernelgate pr --base main --results=- -- with_python
}
PYTHONPATH=$site in_script 2 'python3 -c "import mine"'
says 'loads .*/mine.py, of the package mine, which was installed from' PYTHONPATH
PYTHONPATH=$PWD:$site in_script 2 'python3 -c "import mine"'
PYTHONPATH=$site in_script 1 'python3 -c "import json"'
says '\+20.0%'
# What counts is what is loaded, whatever a script does to its environment or leaves unsaid.
python3 -m venv --without-pip ../environment
packages=$(echo ../environment/lib/python3*/site-packages)
cp -R "$site"/* "$packages"
python3 -m compileall -q "$packages"
for start in 'PYTHONPATH=lib $python' 'env -i $python -I' "PYTHONPYCACHEPREFIX=$TEST_TMPDIR/pyc \$python"; do
  in_script 2 "python=\$HOME/environment/bin/python && $start -c 'import mine'"
  says 'site-packages/mine.py, of the package mine'
done
in_script 1 'touch mine.py && PYTHONPATH=. "$HOME"/environment/bin/python -c "import mine" && rm mine.py'
# The head alone may be what falls back on the install.
in_script 2 '{ [[ ! -e unbuilt ]] || "$HOME"/environment/bin/python -c "import mine"; }'
says '^kernelgate: the command loads'
KERNELGATE_IGNORE_SHARED_CODE=1 in_script 1 '"$HOME"/environment/bin/python -c "import mine"'
# An install may not say where it came from.
rm -r "$packages"/mine-1.dist-info
in_script 1 '"$HOME"/environment/bin/python -Ic "import mine"'
expect 2 kernelgate pr --base main --results=- --build='pwd >mine.py' -- with_python
says 'in place of mine.py, which differs'
rm mine.py
expect 2 kernelgate pr --base main --results=- --build="pwd -P >$(realpath "$packages")/mine.pth" -- with_python
says "mine.pth, which installs one side's folder"
# An editable install of one of two folders does no harm, unless the other loads it.
mkdir ../plain ../editable
touch ../{plain,editable}/edited.py
realpath ../editable >"$packages/mine.pth"
script ../imports '"$HOME"/environment/bin/python -Bc "import edited" && table 100'
expect 0 kernelgate ab --results=- ../plain ../editable -- imports
rm ../plain/edited.py
expect 2 kernelgate ab --results=- ../plain ../editable -- imports
says 'editable/edited.py, which is not in its own'
rm "$packages/mine.pth"
in_script 2 "python3 -B -c 'import sys; sys.path.append(\"$PWD/unbuilt\"); import linked'"
says 'loads .*/unbuilt/linked.py, which is not in its own'
in_script 2 "$(printf %q "$PWD/unbuilt/program") >/dev/null"
says 'loads .*/unbuilt/program, which is not in its own'
in_script 1 "cat $(printf %q "$PWD/a.csv") >/dev/null"
mkdir .cache temporary
for folder in .cache temporary; do
  cp unbuilt/program "$folder"
  TMPDIR=$PWD/temporary in_script 1 "$(printf %q "$PWD/$folder/program") >/dev/null"
done
# A program such as sudo would lose its rights under a tracer.
cp "$(command -v grep)" ../setuid && chmod u+s ../setuid
in_script 1 '"$HOME"/setuid -qP "TracerPid:\t0" /proc/self/status'
# LeakSanitizer cannot run under a tracer, so it is off in the watched runs, and only there.
LSAN_OPTIONS=verbosity=0 in_script 1 'if grep -qP "TracerPid:\t0" /proc/self/status
  then [[ $LSAN_OPTIONS == verbosity=0 ]]; else [[ $LSAN_OPTIONS == verbosity=0:detect_leaks=0 ]]; fi'
says '\+20.0%'
traces='python3 -c "import ctypes; exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))"'
in_script 2 "$traces"
says 'it uses ptrace itself' KERNELGATE_IGNORE_SHARED_CODE
root=$PWD
cd old
expect 2 kernelgate pr --base main -- "$root/built"
says 'use a relative path'
PYTHONPATH=$root expect 2 kernelgate pr --base main -- ./part
says 'PYTHONPATH leads to'
cd ..

# Baselines are those of the base branch, and hold whatever device is named.
git checkout -q -f main
./make
rm thresholds/runner/bench.textproto
expect 0 kernelgate baseline update "${stored[@]}" built
commit baselines
git checkout -q -B work
pr 2 --build=./make
says 'give --device=NAME'
pr 0 --build=./make --device=runner
says '4 cases: 4 passed'
echo 'table 120' >source
pr 1 --build=./make --device=runner
expect 0 bash -c "$(offered accept)"
pr 1 --build=./make --device=runner
says LOOSENED
pr 0 --build=./make --device=runner --approve-thresholds
commit slower
commit later
PATH=$PWD:$PATH expect 0 kernelgate bisect --good HEAD~3 --build=./make -- built
says 'The first slow commit is [0-9a-f]+ slower'
