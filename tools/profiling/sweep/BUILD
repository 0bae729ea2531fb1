load("//build_defs:cc.bzl", "kg_folder_library")

# Reads YAML problem files, ours and rocBLAS's.
kg_folder_library(
    name = "sweep",
    visibility = ["//tools/profiling:__subpackages__"],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//common:string_view",
        "//common:text",
        "//common:version",
        "//perf_gates/proto:results_proto",
        "//perf_gates/readers",
        "//perf_gates/statistics",
        "//runtime:device",
        "//testing/problem",
        "//testing/spec",
        "//third_party:abseil",
        "//third_party:yaml_cpp",
    ],
)
