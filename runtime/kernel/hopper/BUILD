load("//build_defs:cc.bzl", "kg_cc_library")

# These headers wrap the instructions of sm_90a for CUDA device files. The emulator lacks them.
kg_cc_library(
    name = "hopper",
    hdrs = glob(["*.h"]),
    visibility = ["//kernels:__subpackages__"],
    deps = ["//runtime/kernel"],
)
