load("//build_defs:cc.bzl", "kg_folder_library")

# Splits a gate over machines, and merges the shards' reports.
kg_folder_library(
    name = "fleet",
    copts = ["-O1"],
    implementation_deps = ["//common:json_writer"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//common:text",
        "//perf_gates/policy",
        "//perf_gates/proto:fleet_proto",
        "//perf_gates/proto:report_proto",
        "//perf_gates/reports",
        "//perf_gates/verdict",
        "//third_party:abseil",
        "//third_party:protobuf",
    ],
)
