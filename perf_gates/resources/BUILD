load("//build_defs:cc.bzl", "kg_folder_library")
load("//build_defs:rules.bzl", "cc_binary")

# Gates what kernels use against resource baselines.
kg_folder_library(
    name = "resources",
    copts = ["-O1"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:command_line",
        "//common:cpp_names",
        "//common:exit_codes",
        "//common:files",
        "//common:folder_lock",
        "//common:status_macros",
        "//common:table",
        "//common:text",
        "//common:units",
        "//perf_gates/device_code",
        "//perf_gates/policy",
        "//perf_gates/proto:report_proto",
        "//perf_gates/proto:resource_report_proto",
        "//perf_gates/proto:resources_proto",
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
