"""The command that compiles one .hip file, for each back end.

Each function takes a struct with these fields, and returns an executable and its arguments:
  toolkit: the back end's DeviceToolkitInfo.
  cc_toolchain, host_compiler, host_flags: the C++ toolchain, its compiler, and its flags for a C++
    file, with the user's --copt and --cxxopt.
  preprocessor_flags: include paths and defines of the target and its dependencies.
  copts, instrument, architectures, rewriter, source, object: from the rule.
"""

def _portable(host_flags):
    """Those of the host compiler's flags that mean the same to a device compiler."""
    return [
        flag
        for flag in host_flags
        if flag in ["-Wall", "-Wextra", "-w"] or flag.startswith("-Werror") or flag.startswith("-Wno-error") or
           (flag[:2] in ["-D", "-U"] and not flag[2:].startswith("_"))
    ]

def _nvcc_flag(flag):
    if flag == "-Werror":
        return ["-Werror=all-warnings", "-Xcompiler=-Werror"]
    return ["-Xcompiler=" + flag] if flag[:2] in ["-W", "-f"] else [flag]

def _cuda(job):
    flags = [
        "-ccbin=" + job.host_compiler,
        "-x=cu",
        "-std=c++20",
        "-O3",
        "--expt-relaxed-constexpr",
        "-Xfatbin=-compress-all",
        "-Xcompiler=-fPIC,-ffunction-sections,-fdata-sections,-Wno-unknown-pragmas",
    ]
    for architecture in job.architectures:
        # sm_90a is machine code, and compute_80 is PTX for the driver to compile.
        flags.append("-gencode=arch=%s,code=%s" % (architecture.replace("sm_", "compute_"), architecture))
    for flag in _portable(job.host_flags) + job.copts:
        flags += _nvcc_flag(flag)

    # nvcc has no -iquote.
    flags += ["-I" if flag == "-iquote" else flag for flag in job.preprocessor_flags]
    return job.toolkit.compiler, flags + ["-c", job.source, "-o", job.object]

def _host_library_flags(cc_toolchain):
    """Gives clang the C and C++ libraries that the rest of the program is compiled against."""
    flags = []
    for folder in cc_toolchain.built_in_include_directories:
        if "/c++" in folder:
            flags += ["-stdlib++-isystem", folder]
        elif folder.endswith("/sysroot/usr/include"):
            flags.append("--sysroot=" + folder.removesuffix("/usr/include"))
    return flags + (["--sysroot=" + cc_toolchain.sysroot] if cc_toolchain.sysroot else [])

def _rocm(job):
    flags = ["-x", "hip", "-std=c++20", "-O3", "-fPIC", "-ffunction-sections", "-fdata-sections"]
    flags += ["--offload-arch=" + architecture for architecture in job.architectures]
    flags += job.toolkit.flags + _host_library_flags(job.cc_toolchain)
    flags += _portable(job.host_flags) + job.copts + job.preprocessor_flags
    return job.toolkit.compiler, flags + ["-c", job.source, "-o", job.object]

# The hooks are asked for in the second step only, so headers see no sanitizer's macros. Their sites
# come from the debug information, which is then dropped unless the user asked for it.
_EMU_PIPELINE = """
set -euo pipefail
compiler=$1 rewriter=$2 source=$3 object=$4 hooks=$5
shift 5
level=1 keep=
for flag; do
  case $flag in
    -g | -g[23] | -ggdb*) level=2 keep=--keep-debug-info ;;
    -g0) level=1 keep= ;;
  esac
done
"$compiler" "$@" -DKERNELGATE_EMU_REWRITTEN -x c++ -E "$source" | "$rewriter" |
  if [[ $hooks ]]; then
    "$compiler" "$@" $hooks -g$level -x c++-cpp-output -S - -o - | "$rewriter" --mark-sites $keep |
      "$compiler" "$@" -g0 -x assembler -c - -o "$object"
  else
    "$compiler" "$@" -x c++-cpp-output -c - -o "$object"
  fi
"""

# cmake/package/compile_for_emulator.sh has the same list.
_EMU_HOOKS = " ".join([
    "-fsanitize=thread,alignment --param=tsan-instrument-func-entry-exit=0 -Wno-tsan",
    # A volatile access may be a flag between blocks.
    "--param=tsan-distinguish-volatile=1",
    # A vector stays one access.
    "-fno-tree-sra",
    # No load is made ahead of its condition, where it could look like a race.
    "-fno-tree-loop-im -fno-hoist-adjacent-loads",
    # Each access keeps a call of its own, with its own line.
    "-fno-crossjumping -fno-tree-tail-merge -fno-optimize-sibling-calls",
    "-fno-lto -gno-split-dwarf -gdwarf-4 -dA",
])

# Counts are taken after optimization, so its level is the same in every compilation mode.
_EMU_FLAGS = [
    "-std=c++20",
    "-O2",
    "-fPIC",
    "-fno-math-errno",
    "-fno-sanitize=all",
    "-fno-stack-protector",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-U_FORTIFY_SOURCE",
    "-Wno-unknown-pragmas",
]

def _emu(job):
    flags = job.host_flags + _EMU_FLAGS + job.copts + job.preprocessor_flags
    if job.instrument:
        flags.append("-DKERNELGATE_EMU_INSTRUMENTED")
    hooks = _EMU_HOOKS if job.instrument else ""
    return "/bin/bash", ["-c", _EMU_PIPELINE, "", job.host_compiler, job.rewriter, job.source, job.object, hooks] + flags

COMPILE_COMMANDS = {"cuda": _cuda, "emu": _emu, "rocm": _rocm}
