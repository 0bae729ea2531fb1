load("//build_defs:cc.bzl", "kg_folder_library")
load("//build_defs:rules.bzl", "sh_test")

# Drives a user's project: git, Bazel, CMake, bundles and the host's GPUs.
kg_folder_library(
    name = "project",
    copts = ["-O1"],
    generated_srcs = [":build_scripts"],
    visibility = [
        "//tools/bisect:__pkg__",
        "//tools/cli:__pkg__",
        "//tools/pull_request:__pkg__",
        "//tools/trace:__pkg__",
    ],
    deps = [
        "//common:command_line",
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//perf_gates/device_code",
        "//perf_gates/html",
        "//perf_gates/policy",
        "//perf_gates/readers",
        "//perf_gates/runner",
        "//runtime:products",
        "//testing/spec",
        "//third_party:abseil",
    ],
)

genrule(
    name = "build_scripts",
    srcs = [
        "//:LICENSE",
        "//build_defs:architectures.sh",
        "//build_defs:copy_licences.sh",
        "//build_defs:device_recipe",
        "//build_defs:find_toolkit.sh",
    ],
    outs = ["build_scripts.cc"],
    cmd = "sh $(execpath //build_defs:embed.sh) $@ tools/project/toolkit.h BuildScripts $(SRCS)",
    tools = ["//build_defs:embed.sh"],
)

sh_test(
    name = "licences_test",
    size = "small",
    srcs = ["licences_test.sh"],
    data = [
        "//build_defs:copy_licences.sh",
        "//testing/tests:expect.sh",
    ],
)
