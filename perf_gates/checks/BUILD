load("//build_defs:cc.bzl", "kg_cc_test", "kg_folder_library")

# Finds what a change weakens in the correctness tests.
kg_folder_library(
    name = "checks",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//perf_gates/io",
        "//perf_gates/proto:checks_proto",
        "//perf_gates/proto:report_proto",
        "//third_party:abseil",
    ],
)

kg_cc_test(
    name = "review_test",
    srcs = ["review_test.cc"],
    deps = [":checks"],
)
