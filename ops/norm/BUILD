load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

kernelgate_op(
    name = "layernorm_fwd",
    srcs = ["layernorm_fwd.cc"],
    deps = ["//kernels/norm:layernorm"],
)

kernelgate_op(
    name = "softmax",
    srcs = ["softmax.cc"],
    deps = ["//kernels/softmax"],
)

kernelgate_op_group(name = "ops")
