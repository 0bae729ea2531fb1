load("//build_defs:cc.bzl", "kg_folder_library")

# Turns results and policy into a report proto, with no input or output of its own.
kg_folder_library(
    name = "verdict",
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:cpp_names",
        "//common:exit_codes",
        "//common:text",
        "//common:units",
        "//perf_gates/policy",
        "//perf_gates/proto:report_proto",
        "//perf_gates/proto:results_proto",
        "//perf_gates/proto:thresholds_proto",
        "//perf_gates/statistics",
        "//third_party:abseil",
    ],
)
