load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:device.bzl", "kg_device_library")

kg_cc_library(
    name = "headers",
    hdrs = glob(["*.h"]),
    deps = [
        "//runtime:dtype",
        "//runtime:launch",
        "//runtime/kernel",
    ],
)

kg_device_library(
    name = "kernels",
    srcs = glob(["*.hip"]),
    deps = [
        ":headers",
        "//kernels/gemm:mainloops",
        "//kernels/gemm/hopper",
        "//kernels/layers:common",
    ],
)

kg_cc_library(
    name = "moe",
    srcs = ["moe.cc"],
    implementation_deps = [":kernels"],
    visibility = [
        "//kernels:__pkg__",
        "//ops:__subpackages__",
    ],
    deps = [":headers"],
)
