load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = [
    "//perf_gates:__subpackages__",
    "//tools:__subpackages__",
])

kg_cc_library(
    name = "baseline",
    srcs = [
        "review.cc",
        "update.cc",
    ],
    hdrs = [
        "review.h",
        "update.h",
    ],
    deps = [
        "//perf_gates/policy",
        "//perf_gates/proto:report_proto",
        "//perf_gates/reports:units",
        "//perf_gates/statistics",
        "//perf_gates/verdict",
        "//third_party:abseil",
    ],
)
