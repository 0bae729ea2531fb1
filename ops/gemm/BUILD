load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

kernelgate_op(
    name = "gemm",
    srcs = ["gemm.cc"],
    deps = [
        "//kernels/gemm",
        "//kernels/peers:cublas",
    ],
)

kernelgate_op_group(name = "ops")
