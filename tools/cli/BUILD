load("//build_defs:cc.bzl", "kg_cc_library")

kg_cc_library(
    name = "cli",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    # Nothing here is hot, and there is much of it to compile.
    copts = ["-O1"],
    linkopts = ["-pthread"],
    visibility = ["//tools:__pkg__"],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//common:version",
        "//perf_gates:proto_json",
        "//perf_gates/baseline",
        "//perf_gates/fleet",
        "//perf_gates/fleet:merge",
        "//perf_gates/policy",
        "//perf_gates/proto:job_proto",
        "//perf_gates/readers",
        "//perf_gates/reports",
        "//perf_gates/reports:table",
        "//perf_gates/reports:text",
        "//perf_gates/runner",
        "//perf_gates/runner:command_line",
        "//perf_gates/verdict",
        "//runtime:products",
        "//third_party:abseil",
    ],
    alwayslink = True,
)
