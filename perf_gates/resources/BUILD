load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_binary")

# What a perf test has no need of.
GATE = [
    "baseline_file",
    "compare",
    "gate",
    "object_digest",
    "review",
    "survey",
]

# Reads compiled code.
kg_cc_library(
    name = "code",
    srcs = glob(
        ["*.cc"],
        exclude = [stem + ".cc" for stem in GATE + ["gate_main"]],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [stem + ".h" for stem in GATE],
    ),
    copts = ["-O1"],
    linkopts = ["-ldl"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//perf_gates/proto:resources_proto",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "resources",
    srcs = [stem + ".cc" for stem in GATE],
    hdrs = [stem + ".h" for stem in GATE],
    copts = ["-O1"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":code",
        "//common:ctest",
        "//common:files",
        "//common:folder_lock",
        "//common:status_macros",
        "//perf_gates/policy",
        "//perf_gates/proto:report_proto",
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
