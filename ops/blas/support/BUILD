load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = ["//ops/blas:__pkg__"])

kg_cc_library(
    name = "support",
    srcs = [
        "blas_case.cc",
        "operands.cc",
        "parameters.cc",
    ],
    hdrs = [
        "blas_case.h",
        "number.h",
        "operands.h",
        "parameters.h",
    ],
    deps = [
        "//kernels/blas:calls",
        "//kernels/peers:cublas_routines",
        "//testing:op",
    ],
)

# Each family of definitions has its own library, so that an op builds only its own kernels.
[
    kg_cc_library(
        name = family,
        srcs = [family + ".cc"],
        hdrs = [family + ".h"],
        deps = [
            ":support",
            "//kernels/blas:" + family,
        ],
    )
    for family in [
        "reductions",
        "level2",
        "level3",
        "elementwise",
    ]
]
