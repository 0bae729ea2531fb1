load("//build_defs:cc.bzl", "kg_cc_library")

kg_cc_library(
    name = "layernorm",
    hdrs = ["layernorm.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        "//runtime:dtype",
        "//runtime:launch",
    ],
)
