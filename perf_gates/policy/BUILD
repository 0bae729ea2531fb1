load("//build_defs:cc.bzl", "kg_folder_library")

# Reads, edits and writes thresholds files.
kg_folder_library(
    name = "policy",
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:file_io",
        "//common:files",
        "//common:status_macros",
        "//common:string_view",
        "//common:subprocess",
        "//common:text",
        "//perf_gates/proto:thresholds_proto",
        "//third_party:abseil",
        "//third_party:protobuf",
    ],
)
