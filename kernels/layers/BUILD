load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:device.bzl", "kg_device_library")

package(default_visibility = [
    "//kernels:__subpackages__",
    "//ops:__subpackages__",
])

kg_cc_library(
    name = "common",
    hdrs = [
        "common.h",
        "epilogue.h",
    ],
    deps = [
        "//kernels:sizes",
        "//runtime:dtype",
        "//runtime/kernel",
    ],
)

kg_device_library(
    name = "rowwise",
    srcs = ["rowwise.hip"],
    hdrs = ["rowwise.h"],
    deps = [
        ":common",
        "//kernels/norm:headers",
    ],
)

[
    kg_device_library(
        name = name,
        srcs = [name + ".hip"],
        hdrs = [name + ".h"],
        deps = [":common"],
    )
    for name in [
        "direct",
        "skinny_gemm",
        "lstm",
        "pointwise",
        "weights",
    ]
]
