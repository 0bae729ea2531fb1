load("//build_defs:cc.bzl", "kg_folder_library")

# Parameters, cases, ids, selection and error bounds.
kg_folder_library(
    name = "spec",
    visibility = [
        "//cpu:__subpackages__",
        "//ops:__subpackages__",
        "//testing:__subpackages__",
        "//tools/profiling:__subpackages__",
    ],
    deps = [
        "//common:status_macros",
        "//runtime:dtype",
        "//runtime/harness:values",
        "//third_party:abseil",
    ],
)
