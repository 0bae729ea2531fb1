# The C++ side of the Python package: one shared object for CPU tensors, and one for a GPU's.

load("//build_defs:cc.bzl", "kg_folder_library")
load("//build_defs:device.bzl", "EMULATOR_ONLY")
load("//build_defs:rules.bzl", "cc_binary")
load("//python/binding/host:without_back_end.bzl", "without_back_end")

kg_folder_library(
    name = "binding",
    deps = [
        "//common:files",
        "//common:status_macros",
        "//cpu:machine",
        "//perf_gates/io",
        "//perf_gates/proto:results_proto",
        "//runtime:allocation_log",
        "//runtime:launch_log",
        "//runtime/harness",
        "//testing/device",
        "//testing/spec",
        "//testing/timing",
        "//testing/verify",
        "//third_party:abseil",
    ],
    alwayslink = True,
)

# PyTorch has already loaded its own GPU runtime and a C++ library that may be older than ours. So
# ours are linked in, and hidden.
LINKOPTS = [
    "-l:libstdc++.a",
    "-Wl,--version-script=$(location exports.lds)",
    "-Wl,-z,defs",
]

without_back_end(
    name = "on_host",
    deps = [
        ":binding",
        "//python/binding/host",
    ],
)

cc_binary(
    name = "binding_cpu.so",
    additional_linker_inputs = ["exports.lds"],
    linkopts = LINKOPTS,
    linkshared = True,
    target_compatible_with = EMULATOR_ONLY,
    deps = [":on_host"],
)

cc_binary(
    name = "binding_gpu.so",
    additional_linker_inputs = ["exports.lds"],
    linkopts = LINKOPTS,
    linkshared = True,
    target_compatible_with = select({
        "//build_defs:emu": ["//runtime:needs_config_cuda_or_rocm"],
        "//conditions:default": [],
    }),
    deps = [":binding"],
)
