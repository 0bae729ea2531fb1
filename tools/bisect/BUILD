load("//build_defs:cc.bzl", "kg_folder_library")

# Finds the commit that made a case slower.
kg_folder_library(
    name = "bisect",
    copts = ["-O1"],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//perf_gates/proto:report_proto",
        "//third_party:abseil",
        "//tools/project",
    ],
)
