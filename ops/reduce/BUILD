load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__subpackages__"])

kg_cc_library(
    name = "axes",
    hdrs = ["axes.h"],
    deps = [
        "//kernels/rows:reduction_shape",
        "//testing:op",
    ],
)

kernelgate_op(
    name = "reduce",
    srcs = ["reduce.cc"],
    deps = [
        ":axes",
        "//kernels/reduce",
    ],
)

kernelgate_op_group(name = "ops")
