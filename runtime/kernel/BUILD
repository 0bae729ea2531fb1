load("//build_defs:cc.bzl", "kg_cc_library")

# Headers for device files only: element types, and wave, cluster and matrix instructions.
kg_cc_library(
    name = "kernel",
    hdrs = glob(["*.h"]),
    visibility = ["//kernels:__subpackages__"],
    deps = [
        "//runtime:dtype",
        "//runtime:launch",
    ],
)
