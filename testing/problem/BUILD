load("//build_defs:cc.bzl", "kg_folder_library")

# The tensors, references and input values of one case, on the host.
kg_folder_library(
    name = "problem",
    visibility = [
        "//testing:__subpackages__",
        "//tools/profiling:__subpackages__",
    ],
    deps = [
        "//runtime:dtype",
        "//runtime:launch",
        "//runtime/harness:values",
        "//testing/spec",
        "//third_party:abseil",
    ],
)
