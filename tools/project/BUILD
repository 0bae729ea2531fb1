load("//build_defs:cc.bzl", "kg_folder_library")

# Drives a user's project: git, Bazel, CMake, bundles and the host's GPUs.
kg_folder_library(
    name = "project",
    copts = ["-O1"],
    visibility = [
        "//tools/bisect:__pkg__",
        "//tools/cli:__pkg__",
        "//tools/pull_request:__pkg__",
    ],
    deps = [
        "//common:command_line",
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//perf_gates/device_code",
        "//perf_gates/html",
        "//perf_gates/policy",
        "//perf_gates/readers",
        "//runtime:products",
        "//third_party:abseil",
    ],
)
