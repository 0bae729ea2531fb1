load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = ["//ops/llm:__pkg__"])

kg_cc_library(
    name = "angles",
    hdrs = ["angles.h"],
    visibility = [
        "//ops/llm:__pkg__",
        "//ops/models:__pkg__",
    ],
    deps = ["//testing:op"],
)

kg_cc_library(
    name = "attention",
    srcs = ["attention.cc"],
    hdrs = ["attention.h"],
    deps = [
        "//kernels/attention:headers",
        "//testing:op",
    ],
)

kg_cc_library(
    name = "sequences",
    srcs = ["sequences.cc"],
    hdrs = ["sequences.h"],
    deps = [":attention"],
)

[
    kg_cc_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        visibility = [
            "//ops/llm:__pkg__",
            "//ops/models/support:__pkg__",
        ],
        deps = [
            ":sequences",
            "//kernels/attention:" + name,
        ],
    )
    for name in [
        "backward",
        "forward",
    ]
]

kg_cc_library(
    name = "output",
    hdrs = ["output.h"],
    deps = [
        "//kernels/llm:headers",
        "//testing:op",
    ],
)
