load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "EMULATOR_ONLY", "kg_device_library")

kg_cc_library(
    name = "geometry",
    srcs = ["geometry.cc"],
    hdrs = ["geometry.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        "//kernels:sizes",
        "//runtime:launch",
    ],
)

kg_cc_library(
    name = "optimization_barrier",
    hdrs = ["optimization_barrier.h"],
    deps = ["//runtime/kernel"],
)

kg_device_library(
    name = "sums",
    srcs = ["sums.hip"],
    hdrs = [
        "axis.h",
        "batches.h",
        "channels.h",
        "gather.h",
        "reducers.h",
        "sums.h",
    ],
    deps = [
        ":geometry",
        ":optimization_barrier",
        "//kernels:sizes",
        "//runtime/kernel",
    ],
)

kg_device_library(
    name = "pool",
    srcs = ["pool.hip"],
    hdrs = [
        "pool.h",
        "scatter.h",
        "sliding_sum.h",
        "small_max.h",
    ],
    visibility = [
        "//benchmarks/memory_probes:__pkg__",
        "//ops:__subpackages__",
    ],
    deps = [
        ":optimization_barrier",
        ":sums",
        "//kernels:words",
    ],
)

kg_device_library(
    name = "columns",
    srcs = ["columns.hip"],
    hdrs = ["columns.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        ":sums",
        "//kernels:words",
        "//kernels/copy",
    ],
)

kg_device_library(
    name = "depthwise",
    srcs = ["depthwise.hip"],
    hdrs = [
        "depthwise.h",
        "depthwise_pipelined.h",
    ],
    visibility = [
        "//kernels:__subpackages__",
        "//ops:__subpackages__",
    ],
    deps = [
        ":geometry",
        ":optimization_barrier",
        "//kernels:sizes",
        "//runtime/kernel",
    ],
)

kg_cc_test(
    name = "window_test",
    srcs = ["window_test.cc"],
    target_compatible_with = EMULATOR_ONLY,
    deps = [
        ":columns",
        ":pool",
        ":sums",
        "//runtime:device",
    ],
)
