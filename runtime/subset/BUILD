load("//build_defs:rules.bzl", "cc_library")

# What the NVIDIA and emulator back ends share. AMD's own headers need none of it.
cc_library(
    name = "subset",
    hdrs = glob(["include/**"]),
    includes = ["include"],
    visibility = ["//runtime:__subpackages__"],
)

filegroup(
    name = "header_files",
    testonly = True,
    srcs = glob(["include/**"]),
    visibility = ["//runtime/emu:__pkg__"],
)
