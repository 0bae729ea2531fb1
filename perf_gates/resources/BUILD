load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_binary")

kg_cc_library(
    name = "resources",
    srcs = glob(
        ["*.cc"],
        exclude = ["gate_main.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    linkopts = ["-ldl"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:ctest",
        "//common:files",
        "//common:status_macros",
        "//perf_gates/policy",
        "//perf_gates/proto:resources_proto",
        "//perf_gates/reports:text",
        "//perf_gates/runner:command_line",
        "//perf_gates/verdict",
        "//third_party:abseil",
        "//third_party:protobuf",
    ],
)

cc_binary(
    name = "resource_gate",
    srcs = ["gate_main.cc"],
    visibility = ["//visibility:public"],
    deps = [":resources"],
)
