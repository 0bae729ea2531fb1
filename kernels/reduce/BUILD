load("//build_defs:device.bzl", "kg_device_library")

kg_device_library(
    name = "reduce",
    srcs = ["reduce.hip"],
    hdrs = [
        "ops.h",
        "reduce.h",
    ],
    visibility = [
        "//kernels:__subpackages__",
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

kg_device_library(
    name = "fused",
    srcs = ["fused.hip"],
    hdrs = ["fused.h"],
    visibility = [
        "//kernels:__subpackages__",
        "//ops:__subpackages__",
    ],
    deps = [":reduce"],
)
