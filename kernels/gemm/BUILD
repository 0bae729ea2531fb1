load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "kg_device_library")

package(default_visibility = ["//kernels:__subpackages__"])

# This holds everything that is decided on the host.
kg_cc_library(
    name = "plan",
    srcs = [
        "check.cc",
        "cost.cc",
        "layouts.cc",
        "plan.cc",
    ],
    hdrs = [
        "check.h",
        "cost.h",
        "gemm.h",
        "im2col.h",
        "launchers.h",
        "layouts.h",
        "params.h",
        "plan.h",
        "problem.h",
        "scheduler.h",
    ],
    deps = [
        "//kernels:sizes",
        "//runtime:dtype",
        "//runtime:launch",
        "//runtime/kernel",
    ],
)

# All the mainloops share these headers, which only device files may include.
kg_cc_library(
    name = "parts",
    hdrs = [
        "epilogue.h",
        "epilogue_ops.h",
        "global_loader.h",
        "inlining.h",
        "iterators.h",
        "raw_vector.h",
        "scales.h",
    ],
    deps = [":plan"],
)

kg_cc_library(
    name = "atom_dispatch",
    hdrs = ["atom_dispatch.h"],
    deps = ["//runtime/kernel"],
)

kg_cc_library(
    name = "mainloops",
    hdrs = [
        "block_scaled_mainloop.h",
        "cp_async_loader.h",
        "kernel.h",
        "multistage_mainloop.h",
        "pipelined_loader.h",
        "pipelined_mainloop.h",
        "simt_mainloop.h",
        "tiled_mma.h",
    ],
    deps = [
        ":atom_dispatch",
        ":parts",
    ],
)

kg_device_library(
    name = "kernels",
    srcs = glob(["*.hip"]),
    deps = [":mainloops"],
)

kg_cc_library(
    name = "gemm",
    srcs = ["gemm.cc"],
    hdrs = ["execute.h"],
    implementation_deps = [
        ":kernels",
        "//kernels/gemm/hopper",
    ],
    visibility = [
        "//benchmarks/memory_probes:__pkg__",
        "//benchmarks/simulator_speed:__pkg__",
        "//kernels:__subpackages__",
        "//ops:__subpackages__",
    ],
    deps = [":plan"],
)

kg_cc_test(
    name = "plan_test",
    srcs = ["plan_test.cc"],
    deps = [":plan"],
)

kg_cc_test(
    name = "scheduler_test",
    srcs = ["scheduler_test.cc"],
    deps = [":plan"],
)
