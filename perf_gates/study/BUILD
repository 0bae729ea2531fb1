load("//build_defs:cc.bzl", "kg_folder_library")
load("//build_defs:rules.bzl", "cc_binary")

# Replays recordings, to measure the error rates of the gates.
kg_folder_library(
    name = "trials",
    data = glob(["recordings/*"]),
    visibility = ["//perf_gates/tests:__pkg__"],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//perf_gates/fleet",
        "//perf_gates/history",
        "//perf_gates/readers",
        "//perf_gates/statistics",
        "//perf_gates/verdict",
        "//third_party:abseil",
    ],
)

# The figures in docs/evaluation.md.
cc_binary(
    name = "study",
    srcs = ["study_main.cc"],
    deps = [
        ":trials",
        "//common:command_line",
        "//third_party:abseil",
    ],
)

# The figures in docs/evaluation.md.
cc_binary(
    name = "shifts",
    srcs = ["shifts_main.cc"],
    deps = [
        ":trials",
        "//perf_gates/history",
    ],
)
