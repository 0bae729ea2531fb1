load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "EMULATOR_ONLY", "kg_device_library")

package(default_visibility = [
    "//kernels:__subpackages__",
    "//ops:__subpackages__",
])

kg_cc_library(
    name = "calls",
    srcs = ["check.cc"],
    hdrs = [
        "blas.h",
        "calls.h",
        "check.h",
    ],
    deps = [
        "//kernels:sizes",
        "//runtime:dtype",
        "//runtime:launch",
    ],
)

# Only device files may include these headers.
kg_cc_library(
    name = "parts",
    hdrs = [
        "fragment.h",
        "numbers.h",
    ],
    deps = [
        ":calls",
        "//runtime/kernel",
    ],
)

kg_device_library(
    name = "elementwise",
    srcs = ["elementwise.hip"],
    deps = [":parts"],
)

kg_device_library(
    name = "reductions",
    srcs = ["reductions.hip"],
    deps = [":parts"],
)

kg_device_library(
    name = "level2",
    srcs = [
        "gemv.hip",
        "ger.hip",
        "partial_sums.hip",
        "symv.hip",
    ],
    hdrs = ["partial_sums.h"],
    deps = [":parts"],
)

kg_device_library(
    name = "complex_pack",
    srcs = ["complex_pack.hip"],
    hdrs = ["complex_pack.h"],
    deps = [":parts"],
)

kg_cc_library(
    name = "level3",
    srcs = ["gemm.cc"],
    deps = [
        ":calls",
        ":complex_pack",
        "//kernels/gemm",
    ],
)

kg_cc_test(
    name = "arguments_test",
    srcs = ["arguments_test.cc"],
    target_compatible_with = EMULATOR_ONLY,
    deps = [
        ":elementwise",
        ":level2",
        ":level3",
        ":reductions",
        "//kernels:refusals",
        "//runtime:device",
    ],
)
