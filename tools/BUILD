load("//build_defs:rules.bzl", "cc_binary")

# The gate's command. It has no GPU dependency.
cc_binary(
    name = "kernelgate",
    visibility = ["//visibility:public"],
    deps = ["//tools/cli"],
)

cc_binary(
    name = "profiler",
    visibility = ["//visibility:public"],
    deps = [
        "//ops",
        "//tools/profiling:main",
    ],
)
