load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = ["//:__subpackages__"])

kg_cc_library(
    name = "dtype",
    hdrs = ["dtype.h"],
    visibility = ["//visibility:public"],
)

kg_cc_library(
    name = "launch",
    hdrs = ["launch.h"],
    visibility = ["//visibility:public"],
)

kg_cc_library(
    name = "device",
    hdrs = ["device.h"],
    deps = [
        ":dtype",
        ":launch",
        "//third_party:abseil",
    ],
)
