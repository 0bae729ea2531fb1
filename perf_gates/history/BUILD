load("//build_defs:cc.bzl", "kg_folder_library")
load("//build_defs:rules.bzl", "cc_binary")

# Keeps results over commits, and finds their change points.
kg_folder_library(
    name = "history",
    implementation_deps = ["//third_party:sqlite"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//perf_gates/readers",
        "//perf_gates/statistics",
        "//perf_gates/verdict",
        "//third_party:abseil",
    ],
)

cc_binary(
    name = "history_benchmark",
    srcs = ["history_benchmark_main.cc"],
    deps = [
        ":history",
        "//common:files",
        "//third_party:benchmark",
    ],
)
