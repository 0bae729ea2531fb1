load("//build_defs:cc.bzl", "kg_cc_library")

# The instructions of sm_90a, for CUDA device files only. The emulator has no twins of them.
kg_cc_library(
    name = "hopper",
    hdrs = glob(["*.h"]),
    visibility = ["//kernels:__subpackages__"],
    deps = ["//runtime/kernel"],
)
