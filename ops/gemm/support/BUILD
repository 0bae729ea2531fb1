load("//build_defs:cc.bzl", "kg_cc_library")

# The GEMM and convolution ops share these parameters, cases, tensors and references.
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
