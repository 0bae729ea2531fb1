# The headers here are the public API. The subfolders implement it, in layers: spec, problem, device,
# verify, timing and mains, from the bottom.

load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_library")

# CPU ops use these too.
kg_cc_library(
    name = "spec_headers",
    hdrs = [
        "bounded.h",
        "op_spec.h",
        "params.h",
    ],
    visibility = ["//testing/spec:__pkg__"],
    deps = ["//runtime:dtype"],
)

kg_cc_library(
    name = "headers",
    hdrs = glob(["*.h"]),
    visibility = ["//testing/problem:__pkg__"],
    deps = [
        "//runtime:dtype",
        "//runtime:launch",
    ],
)

# Ops and models are written with these.
[
    cc_library(
        name = name,
        visibility = ["//visibility:public"],
        deps = ["//testing/problem"],
    )
    for name in [
        "model",
        "op",
    ]
]
