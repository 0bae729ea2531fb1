load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_binary")

kg_cc_library(
    name = "trials",
    srcs = [
        "rules.cc",
        "workloads.cc",
    ],
    hdrs = [
        "rules.h",
        "workloads.h",
    ],
    data = glob(["recordings/*"]),
    visibility = ["//perf_gates/tests:__pkg__"],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//perf_gates/fleet:merge",
        "//perf_gates/readers",
        "//perf_gates/statistics",
        "//perf_gates/verdict",
        "//third_party:abseil",
    ],
)

# The figures in docs/method.md.
cc_binary(
    name = "study",
    srcs = ["main.cc"],
    deps = [
        ":trials",
        "//perf_gates/runner:command_line",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "shift_trials",
    srcs = ["shift_trials.cc"],
    hdrs = ["shift_trials.h"],
    visibility = ["//perf_gates/tests:__pkg__"],
    deps = [
        ":trials",
        "//perf_gates/history:shifts",
        "//perf_gates/statistics",
    ],
)

# The figures in docs/history.md.
cc_binary(
    name = "shifts",
    srcs = ["shifts_main.cc"],
    deps = [
        ":shift_trials",
        "//perf_gates/history:shifts",
    ],
)
