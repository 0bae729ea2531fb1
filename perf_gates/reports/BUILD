load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test", "kg_folder_library")

# Renders a report proto for terminals, Markdown, JUnit, CSV and CTest.
kg_folder_library(
    name = "reports",
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:csv",
        "//common:string_view",
        "//common:subprocess",
        "//common:table",
        "//common:text",
        "//common:units",
        "//perf_gates/io",
        "//perf_gates/proto:report_proto",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "test_support",
    testonly = True,
    hdrs = ["test_support.h"],
    deps = [
        "//perf_gates/proto:report_proto",
        "//third_party:abseil",
        "//third_party:gtest_main",
        "//third_party:protobuf",
    ],
)

kg_cc_test(
    name = "reports_test",
    srcs = [
        "ctest_test.cc",
        "findings_test.cc",
        "formatting_test.cc",
        "metrics_test.cc",
        "outcomes_test.cc",
        "render_test.cc",
    ],
    data = glob(["testdata/*"]),
    deps = [
        ":reports",
        ":test_support",
        "//common:csv",
        "//common:files",
        "//common:table",
        "//common:text",
        "//common:units",
        "//perf_gates/io",
        "//third_party:abseil",
    ],
)
