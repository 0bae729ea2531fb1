load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:device.bzl", "kg_device_library")

package(default_visibility = [
    "//kernels:__subpackages__",
    "//ops:__subpackages__",
])

kg_cc_library(
    name = "headers",
    hdrs = [
        "attention.h",
        "backward_plan.h",
        "check.h",
        "online_softmax.h",
        "schedule.h",
    ],
    deps = ["//kernels/layers:common"],
)

kg_cc_library(
    name = "mainloop",
    hdrs = [
        "atoms.h",
        "mainloop.h",
    ],
    deps = [
        ":headers",
        "//kernels/gemm:atom_dispatch",
    ],
)

kg_device_library(
    name = "forward",
    srcs = ["forward.hip"],
    deps = [
        ":mainloop",
        "//kernels/attention/hopper:forward",
    ],
)

kg_device_library(
    name = "backward",
    srcs = ["backward.hip"],
    hdrs = ["backward_mainloop.h"],
    deps = [
        ":mainloop",
        "//kernels/attention/hopper:backward",
    ],
)

kg_device_library(
    name = "paged",
    srcs = ["paged.hip"],
    hdrs = ["decode_mainloop.h"],
    deps = [":mainloop"],
)
