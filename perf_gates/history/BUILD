load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_binary")

package(default_visibility = [
    "//perf_gates:__subpackages__",
    "//tools:__subpackages__",
])

kg_cc_library(
    name = "history",
    srcs = [
        "runs.cc",
        "sqlite.cc",
        "store.cc",
    ],
    hdrs = [
        "runs.h",
        "sqlite.h",
        "store.h",
    ],
    copts = ["-O1"],
    linkopts = ["-ldl"],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//perf_gates/readers",
        "//perf_gates/verdict",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "shifts",
    srcs = [
        "gross_shifts.cc",
        "shifts.cc",
    ],
    hdrs = [
        "gross_shifts.h",
        "shifts.h",
    ],
    deps = ["//perf_gates/statistics"],
)

cc_binary(
    name = "history_benchmark",
    srcs = ["history_benchmark.cc"],
    deps = [
        ":history",
        ":shifts",
        "//common:files",
        "//third_party:benchmark",
    ],
)
