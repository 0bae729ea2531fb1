load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")
load("//ops:family.bzl", "op_for_each_file")

package(default_visibility = ["//ops:__pkg__"])

op_for_each_file(
    exclude = ["conv_depthwise.cc"],
    deps = ["//ops/conv/support"],
)

kernelgate_op(
    name = "conv_depthwise",
    srcs = ["conv_depthwise.cc"],
    deps = [
        "//kernels/window:depthwise",
        "//ops/pool:sliding",
    ],
)

kernelgate_op_group(name = "ops")
