load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")
load("//ops:family.bzl", "op_for_each_file")

package(default_visibility = ["//ops:__pkg__"])

op_for_each_file(
    exclude = ["gemm_add_relu_add_layernorm.cc"],
    deps = ["//ops/gemm/support"],
)

kernelgate_op(
    name = "gemm_add_relu_add_layernorm",
    srcs = ["gemm_add_relu_add_layernorm.cc"],
    deps = [
        "//kernels/norm:layernorm",
        "//ops/gemm/support",
    ],
)

kernelgate_op_group(name = "ops")
