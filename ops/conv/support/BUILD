load("//build_defs:cc.bzl", "kg_cc_library")

# The convolution ops share these parameters, cases, tensors and references.
kg_cc_library(
    name = "support",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//ops/conv:__pkg__"],
    deps = [
        "//kernels/conv",
        "//kernels/conv:repack",
        "//ops/gemm/support",
    ],
)
