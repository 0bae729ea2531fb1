load("//build_defs:cc.bzl", "kg_folder_library")

# Proposes and reviews changes to stored baselines.
kg_folder_library(
    name = "baseline",
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:units",
        "//perf_gates/policy",
        "//perf_gates/proto:report_proto",
        "//perf_gates/statistics",
        "//perf_gates/verdict",
        "//third_party:abseil",
    ],
)
