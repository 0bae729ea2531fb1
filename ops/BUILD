load("//build_defs:cc.bzl", "kg_cc_test")
load("//build_defs:rules.bzl", "cc_library")

# Every op: each folder here is a family that ends its BUILD file with kernelgate_op_group.
cc_library(
    name = "ops",
    visibility = ["//tools:__subpackages__"],
    deps = ["//ops/%s:ops" % family for family in subpackages(include = ["*"])],
)

kg_cc_test(
    name = "catalogue_test",
    srcs = ["catalogue_test.cc"],
    data = [
        "catalogue.txt",
        "suites.txt",
        "//perf_gates/thresholds",
    ],
    deps = [
        ":ops",
        "//common:files",
        "//common:status_macros",
        "//testing/device",
        "//third_party:abseil",
    ],
)

kg_cc_test(
    name = "sabotage_test",
    srcs = ["sabotage_test.cc"],
    deps = [
        ":ops",
        "//common:status_macros",
        "//testing/verify",
    ],
)

kg_cc_test(
    name = "models_test",
    srcs = ["models_test.cc"],
    deps = [
        "//ops/models:ops",
        "//testing/device",
        "//third_party:abseil",
    ],
)
