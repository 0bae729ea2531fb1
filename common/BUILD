load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = ["//:__subpackages__"])

kg_cc_library(
    name = "status_macros",
    hdrs = ["status_macros.h"],
    deps = ["//third_party:abseil"],
)
