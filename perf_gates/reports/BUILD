load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")

package(default_visibility = [
    "//perf_gates:__subpackages__",
    "//testing:__subpackages__",
    "//tools:__subpackages__",
])

kg_cc_library(
    name = "reports",
    srcs = ["render.cc"],
    hdrs = ["render.h"],
    deps = [
        ":renderers",
        "//perf_gates:proto_json",
        "//perf_gates/proto:report_proto",
    ],
)

kg_cc_library(
    name = "renderers",
    srcs = [
        "case_listing.cc",
        "csv_report.cc",
        "findings.cc",
        "junit.cc",
        "markdown.cc",
        "terminal.cc",
        "wording.cc",
        "workflow_commands.cc",
    ],
    hdrs = [
        "case_listing.h",
        "findings.h",
        "renderers.h",
        "wording.h",
    ],
    visibility = [
        "//perf_gates/fleet:__pkg__",
        "//perf_gates/html:__pkg__",
    ],
    deps = [
        ":csv",
        ":metrics",
        ":table",
        ":text",
        ":units",
        "//common:string_view",
        "//common:subprocess",
        "//perf_gates/proto:report_proto",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "ctest",
    srcs = ["ctest.cc"],
    hdrs = ["ctest.h"],
    deps = [
        ":metrics",
        ":text",
        "//perf_gates/proto:report_proto",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    deps = [
        ":units",
        "//perf_gates/proto:report_proto",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    deps = [
        "//common:string_view",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    deps = [
        ":text",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "units",
    srcs = ["units.cc"],
    hdrs = ["units.h"],
    deps = ["//third_party:abseil"],
)

kg_cc_library(
    name = "csv",
    srcs = ["csv.cc"],
    hdrs = ["csv.h"],
    deps = [
        ":text",
        "//common:string_view",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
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
        ":csv",
        ":ctest",
        ":reports",
        ":table",
        ":testing",
        ":text",
        ":units",
        "//common:files",
        "//perf_gates:proto_json",
        "//third_party:abseil",
    ],
)
