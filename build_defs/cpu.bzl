"""What the CPU back end needs. Each is installed when first built, and no other workspace has them."""

load(":toolkits.bzl", "debian_packages", "pinned_environment")

_HIGHWAY_BUILD = """
cc_library(
    name = "headers",
    hdrs = glob(["include/**"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
"""

def _highway_impl(ctx):
    ctx.symlink(pinned_environment(ctx, "highway") + "/include/hwy", "include/hwy")
    ctx.file("BUILD", _HIGHWAY_BUILD)

highway_repository = repository_rule(implementation = _highway_impl)

_RISCV64_BUILD = """
load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

cc_toolchain_config(
    name = "config",
    abi_libc_version = "unknown",
    abi_version = "lp64d",
    # clang warns of a deprecated call inside libstdc++ 12's own std::inplace_merge.
    compile_flags = {target} + ["-ffunction-sections", "-fdata-sections", "-Wno-deprecated-declarations"],
    compiler = "clang",
    cpu = "riscv64",
    cxx_builtin_include_directories = {folders},
    dbg_compile_flags = ["-g"],
    host_system_name = "local",
    link_flags = {target} + ["--driver-mode=g++", "-fuse-ld=lld", "-static", "-Wl,--gc-sections"],
    opt_compile_flags = ["-O2", "-DNDEBUG"],
    # lld then takes the objects as they are, so clang is the only tool that runs.
    supports_start_end_lib = True,
    target_libc = "glibc",
    target_system_name = "riscv64-linux-gnu",
    tool_paths = {tools},
    toolchain_identifier = "riscv64-clang",
)

filegroup(name = "nothing")

cc_toolchain(
    name = "clang",
    all_files = ":nothing",
    compiler_files = ":nothing",
    dwp_files = ":nothing",
    linker_files = ":nothing",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    toolchain_config = ":config",
)

toolchain(
    name = "toolchain",
    target_compatible_with = ["@platforms//cpu:riscv64", "@platforms//os:linux"],
    toolchain = ":clang",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
"""

def _riscv64_impl(ctx):
    llvm = pinned_environment(ctx, "llvm")
    usr = debian_packages(ctx, "debian_riscv64") + "/usr"
    triple = "riscv64-linux-gnu"

    # Only the vector kernels add V to this, so that a board without it still runs the rest.
    target = [
        "--no-default-config",
        "--target=" + triple,
        "-march=rv64gc",
        "--sysroot=%s/%s" % (usr, triple),
        "--gcc-install-dir=%s/lib/gcc-cross/%s/12" % (usr, triple),
    ]
    unused = ["ar", "cpp", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip"]
    tools = {tool: "/bin/false" for tool in unused} | {"gcc": llvm + "/bin/clang"}
    ctx.file("BUILD", _RISCV64_BUILD.format(target = target, folders = [llvm, usr], tools = tools))

riscv64_repository = repository_rule(implementation = _riscv64_impl)
