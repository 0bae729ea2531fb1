load("//build_defs:device.bzl", "kg_device_library")

kg_device_library(
    name = "reduce",
    srcs = ["reduce.hip"],
    hdrs = ["reduce.h"],
    visibility = [
        "//kernels:__subpackages__",
        "//ops:__subpackages__",
    ],
    deps = [
        "//kernels:sizes",
        "//kernels/rows",
        "//runtime:dtype",
        "//runtime/kernel",
    ],
)
