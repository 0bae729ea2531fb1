load("//build_defs:profiler.bzl", "BUNDLE_LINKOPTS", "kernelgate_profiler")
load("//build_defs:rules.bzl", "cc_binary")

# The gate's command. It has no GPU dependency.
cc_binary(
    name = "kernelgate",
    linkopts = BUNDLE_LINKOPTS,
    visibility = ["//visibility:public"],
    deps = ["//tools/cli"],
)

kernelgate_profiler(
    name = "profiler",
    ops = ["//ops"],
    visibility = ["//visibility:public"],
)
