load("//build_defs:cc.bzl", "kg_folder_library")

# Builds and measures both sides of a pull request. Start at job.h.
kg_folder_library(
    name = "pull_request",
    copts = ["-O1"],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//common:exit_codes",
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//common:text",
        "//perf_gates/baseline",
        "//perf_gates/checks",
        "//perf_gates/io",
        "//perf_gates/proto:job_proto",
        "//perf_gates/resources",
        "//perf_gates/runner",
        "//third_party:abseil",
        "//tools/project",
    ],
)
