load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "kg_device_library")

kg_cc_library(
    name = "scheduler",
    hdrs = ["scheduler.h"],
    deps = ["//kernels:sizes"],
)

# Headers for device files only.
kg_cc_library(
    name = "kernel",
    hdrs = [
        "async_loader.h",
        "async_loop.h",
        "epilogue.h",
        "kernel.h",
        "staged_loader.h",
        "staged_loop.h",
        "tile.h",
    ],
    deps = [
        ":scheduler",
        "//kernels:sizes",
        "//runtime/kernel",
    ],
)

kg_device_library(
    name = "gemm",
    srcs = ["gemm.hip"],
    hdrs = [
        "dispatch.h",
        "gemm.h",
    ],
    visibility = [
        "//kernels:__pkg__",
        "//kernels/peers:__pkg__",
        "//ops:__subpackages__",
    ],
    deps = [
        ":kernel",
        "//kernels:sizes",
        "//runtime:dtype",
        "//runtime/kernel",
    ],
)

kg_cc_test(
    name = "scheduler_test",
    srcs = ["scheduler_test.cc"],
    deps = [":scheduler"],
)
