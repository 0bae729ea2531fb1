load("//build_defs:cc.bzl", "kg_cc_library")

# What the GEMM and convolution ops share: parameters, cases, tensors and reference arithmetic.
kg_cc_library(
    name = "support",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//ops:__subpackages__"],
    deps = [
        "//kernels/gemm",
        "//kernels/peers:cublas",
        "//testing:op",
    ],
)
