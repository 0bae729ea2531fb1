load("//build_defs:cc.bzl", "kg_folder_library")

# Estimates changes and their intervals from the times of processes.
kg_folder_library(
    name = "statistics",
    visibility = [
        "//perf_gates:__subpackages__",
        "//testing/timing:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = ["//third_party:boost_math"],
)
