load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

kernelgate_op(
    name = "permute_scale",
    srcs = ["permute_scale.cc"],
    deps = ["//kernels/permute"],
)

kernelgate_op(
    name = "transpose",
    srcs = ["transpose.cc"],
    deps = ["//kernels/permute"],
)

kernelgate_op_group(name = "ops")
