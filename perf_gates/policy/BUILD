load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = [
    "//perf_gates:__subpackages__",
    "//tools:__subpackages__",
])

kg_cc_library(
    name = "policy",
    srcs = [
        "edits.cc",
        "policy.cc",
        "text_fields.cc",
        "thresholds_file.cc",
        "thresholds_writer.cc",
    ],
    hdrs = [
        "edits.h",
        "policy.h",
        "text_errors.h",
        "text_fields.h",
        "thresholds_file.h",
        "thresholds_writer.h",
    ],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//common:string_view",
        "//common:subprocess",
        "//perf_gates/proto:thresholds_proto",
        "//third_party:abseil",
        "//third_party:protobuf",
    ],
)
