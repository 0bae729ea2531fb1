load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = [
    "//perf_gates:__subpackages__",
    "//tools:__subpackages__",
])

kg_cc_library(
    name = "verdict",
    srcs = [
        "calibrate.cc",
        "conclude.cc",
        "counts.cc",
        "explain.cc",
        "judge.cc",
        "launch_overhead.cc",
        "layers.cc",
        "measurements.cc",
        "metrics.cc",
        "rows.cc",
        "shard.cc",
    ],
    hdrs = [
        "calibrate.h",
        "conclude.h",
        "counts.h",
        "explain.h",
        "judge.h",
        "launch_overhead.h",
        "layers.h",
        "measurements.h",
        "metrics.h",
        "rows.h",
        "shard.h",
    ],
    deps = [
        "//perf_gates/policy",
        "//perf_gates/proto:report_proto",
        "//perf_gates/proto:results_proto",
        "//perf_gates/proto:thresholds_proto",
        "//perf_gates/reports:text",
        "//perf_gates/reports:units",
        "//perf_gates/statistics",
        "//third_party:abseil",
    ],
)
