load("//build_defs:cc.bzl", "kg_folder_library")

# Finds the commit that made a case slower. Start at search.h.
kg_folder_library(
    name = "bisect",
    copts = ["-O1"],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//common:exit_codes",
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//common:text",
        "//common:units",
        "//perf_gates/proto:report_proto",
        "//perf_gates/runner",
        "//perf_gates/verdict",
        "//third_party:abseil",
        "//tools/project",
    ],
)
