load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

kernelgate_op(
    name = "conv_tensor_rearrange",
    srcs = ["conv_tensor_rearrange.cc"],
    deps = [
        "//kernels/window:columns",
        "//ops/pool:sliding",
    ],
)

kernelgate_op_group(name = "ops")
