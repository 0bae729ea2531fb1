load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:defs.bzl", "kernelgate_op_group")
load("//ops:family.bzl", "op_for_each_file")

package(default_visibility = ["//ops:__subpackages__"])

kg_cc_library(
    name = "support",
    srcs = ["gelu_forms.cc"],
    hdrs = [
        "chain.h",
        "gelu_forms.h",
    ],
    deps = [
        "//kernels/map",
        "//ops/reduce:axes",
        "//testing:op",
    ],
)

op_for_each_file(
    exclude = ["gelu_forms.cc"],
    deps = [":support"],
)

kernelgate_op_group(name = "ops")
