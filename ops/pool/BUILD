load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:defs.bzl", "kernelgate_op_group")
load("//ops:family.bzl", "op_for_each_file")

package(default_visibility = ["//ops:__pkg__"])

kg_cc_library(
    name = "sliding",
    srcs = ["sliding.cc"],
    hdrs = ["sliding.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        "//kernels/window:geometry",
        "//testing:op",
    ],
)

kg_cc_library(
    name = "define",
    srcs = ["define.cc"],
    hdrs = ["define.h"],
    deps = [
        ":sliding",
        "//kernels/window:pool",
        "//testing:op",
    ],
)

op_for_each_file(
    exclude = [
        "define.cc",
        "sliding.cc",
    ],
    deps = [":define"],
)

kernelgate_op_group(name = "ops")
