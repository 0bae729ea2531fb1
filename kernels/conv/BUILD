load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "kg_device_library")

kg_device_library(
    name = "padding",
    srcs = ["padding.hip"],
    hdrs = [
        "conv.h",
        "padding.h",
    ],
    deps = ["//kernels/gemm:plan"],
)

kg_cc_library(
    name = "conv",
    srcs = [
        "conv.cc",
        "implicit_gemm.cc",
        "plan.cc",
    ],
    hdrs = [
        "implicit_gemm.h",
        "plan.h",
    ],
    visibility = [
        "//kernels:__subpackages__",
        "//ops:__subpackages__",
    ],
    deps = [
        ":padding",
        "//kernels/gemm",
    ],
)

kg_device_library(
    name = "bias",
    srcs = ["bias.hip"],
    hdrs = ["bias.h"],
    visibility = ["//kernels:__pkg__"],
    deps = ["//kernels/gemm:plan"],
)

kg_cc_library(
    name = "repack",
    srcs = [
        "repack.cc",
        "repack_plan.cc",
    ],
    hdrs = [
        "repack.h",
        "repack_plan.h",
    ],
    visibility = [
        "//kernels:__subpackages__",
        "//ops:__subpackages__",
    ],
    deps = [
        ":bias",
        ":conv",
        "//kernels/permute",
    ],
)

kg_cc_test(
    name = "plan_test",
    srcs = ["plan_test.cc"],
    deps = [
        ":conv",
        ":repack",
    ],
)
