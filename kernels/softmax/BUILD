load("//build_defs:device.bzl", "kg_device_library")

kg_device_library(
    name = "softmax",
    srcs = ["softmax.hip"],
    hdrs = ["softmax.h"],
    visibility = [
        "//benchmarks/memory_probes:__pkg__",
        "//kernels:__pkg__",
        "//ops:__subpackages__",
    ],
    deps = [
        "//kernels:sizes",
        "//kernels/rows",
        "//kernels/rows:short_rows",
        "//runtime:dtype",
        "//runtime/kernel",
    ],
)
