load("//build_defs:cc.bzl", "kg_folder_library")

# Runs measuring programs until a gate can decide, and publishes the outcome.
kg_folder_library(
    name = "runner",
    visibility = [
        "//perf_gates:__subpackages__",
        "//testing/mains:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:command_line",
        "//common:duration_flag",
        "//common:exit_codes",
        "//common:files",
        "//common:folder_lock",
        "//common:status_macros",
        "//common:subprocess",
        "//common:text",
        "//perf_gates/baseline",
        "//perf_gates/html",
        "//perf_gates/io",
        "//perf_gates/policy",
        "//perf_gates/proto:report_proto",
        "//perf_gates/proto:results_proto",
        "//perf_gates/readers",
        "//perf_gates/reports",
        "//perf_gates/verdict",
        "//third_party:abseil",
    ],
)
