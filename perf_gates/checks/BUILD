load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")

kg_cc_library(
    name = "checks",
    srcs = [
        "record.cc",
        "review.cc",
        "weakenings.cc",
    ],
    hdrs = [
        "record.h",
        "review.h",
        "weakenings.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//common:files",
        "//common:status_macros",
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
