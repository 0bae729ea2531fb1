load("//build_defs:device.bzl", "kg_device_library")

kg_device_library(
    name = "layernorm",
    srcs = ["layernorm.hip"],
    hdrs = ["layernorm.h"],
    visibility = [
        "//kernels:__pkg__",
        "//ops:__subpackages__",
    ],
    deps = [
        "//kernels:sizes",
        "//kernels/rows",
        "//runtime:dtype",
        "//runtime/kernel",
    ],
)
