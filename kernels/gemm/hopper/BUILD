load("//build_defs:device.bzl", "kg_device_library")

kg_device_library(
    name = "hopper",
    srcs = glob(["*.hip"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-ldl"],
    visibility = [
        "//kernels/attention/hopper:__pkg__",
        "//kernels/gemm:__pkg__",
        "//kernels/moe:__pkg__",
    ],
    deps = [
        "//kernels/gemm:mainloops",
        "//kernels/gemm:plan",
        "//runtime/kernel/hopper",
    ],
)
