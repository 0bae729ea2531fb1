load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = [
    "//perf_gates:__subpackages__",
    "//tools:__subpackages__",
])

kg_cc_library(
    name = "merge",
    srcs = ["merge.cc"],
    hdrs = ["merge.h"],
    copts = ["-O1"],
    deps = [
        "//perf_gates/proto:report_proto",
        "//perf_gates/reports:renderers",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "fleet",
    srcs = [
        "engines.cc",
        "fleet_file.cc",
    ],
    hdrs = [
        "engines.h",
        "fleet_file.h",
    ],
    copts = ["-O1"],
    deps = [
        ":merge",
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//perf_gates/policy",
        "//perf_gates/proto:fleet_proto",
        "//perf_gates/verdict",
        "//third_party:abseil",
        "//third_party:protobuf",
    ],
)
