load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_library")

package(default_visibility = [
    "//ops:__pkg__",
    "//testing:__subpackages__",
    "//tools:__subpackages__",
])

# What an op is written with.
kg_cc_library(
    name = "op",
    srcs = [
        "bounded.cc",
        "definition.cc",
        "encoding.cc",
        "hard_values.cc",
        "index_values.cc",
        "op.cc",
        "parallel.cc",
        "params.cc",
        "problem.cc",
        "sparse.cc",
        "tabulate.cc",
        "tensor.cc",
        "tensor_state.cc",
    ],
    hdrs = [
        "bounded.h",
        "definition.h",
        "encoding.h",
        "hard_values.h",
        "host_element.h",
        "index_values.h",
        "op.h",
        "parallel.h",
        "params.h",
        "problem.h",
        "sparse.h",
        "tabulate.h",
        "tensor.h",
        "tensor_state.h",
    ],
    linkopts = ["-pthread"],
    visibility = ["//visibility:public"],
    deps = [
        "//runtime:dtype",
        "//runtime:launch",
        "//runtime/harness:values",
        "//third_party:abseil",
    ],
)

# The part of :op that needs only the C++ library, for the CPU runner.
kg_cc_library(
    name = "bounded",
    srcs = [
        "bounded.cc",
        "encoding.cc",
    ],
    hdrs = [
        "bounded.h",
        "encoding.h",
    ],
    visibility = ["//cpu/harness:__pkg__"],
    deps = [
        "//runtime:dtype",
        "//runtime/harness:values",
    ],
)

kg_cc_library(
    name = "cases",
    srcs = [
        "cases.cc",
        "suites.cc",
    ],
    hdrs = [
        "cases.h",
        "suites.h",
    ],
    deps = [
        ":op",
        "//common:status_macros",
        "//third_party:abseil",
    ],
)

# What a model is written with.
kg_cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    implementation_deps = [
        ":cases",
        "//runtime:graph",
        "//third_party:abseil",
    ],
    visibility = ["//visibility:public"],
    deps = [":op"],
)

kg_cc_library(
    name = "session",
    srcs = [
        "device_lock.cc",
        "session.cc",
        "watchdog.cc",
    ],
    hdrs = [
        "device_lock.h",
        "session.h",
        "watchdog.h",
    ],
    linkopts = ["-pthread"],
    deps = [
        "//common:status_macros",
        "//runtime:device",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "instance",
    srcs = [
        "guarded_buffer.cc",
        "instance.cc",
    ],
    hdrs = [
        "guarded_buffer.h",
        "instance.h",
    ],
    implementation_deps = ["//runtime:bounds"],
    deps = [
        ":cases",
        ":op",
        ":session",
        "//common:status_macros",
        "//runtime:device",
        "//runtime:launch_log",
        "//runtime/harness",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "verify",
    srcs = [
        "audit.cc",
        "check_call.cc",
        "conditions.cc",
        "expected.cc",
        "lists.cc",
        "matching.cc",
        "pass_bounds.cc",
        "passes.cc",
        "sampling.cc",
        "shared_work.cc",
        "verified_outputs.cc",
        "verify.cc",
        "watched_call.cc",
    ],
    hdrs = [
        "audit.h",
        "check_call.h",
        "conditions.h",
        "expected.h",
        "lists.h",
        "matching.h",
        "pass_bounds.h",
        "passes.h",
        "sampling.h",
        "shared_work.h",
        "verified_outputs.h",
        "verify.h",
        "watched_call.h",
    ],
    deps = [
        ":instance",
        ":op",
        "//common:status_macros",
        "//runtime/harness:values",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "launches",
    srcs = ["launches.cc"],
    hdrs = ["launches.h"],
    implementation_deps = [
        "//common:files",
        "//perf_gates/resources:code",
        "//third_party:abseil",
    ],
    deps = [
        "//perf_gates/proto:results_proto",
        "//runtime:launch_log",
    ],
)

kg_cc_library(
    name = "meter",
    srcs = [
        "layer_costs.cc",
        "memory_watch.cc",
        "meter.cc",
        "stopwatch.cc",
        "timer.cc",
    ],
    hdrs = [
        "layer_costs.h",
        "memory_watch.h",
        "meter.h",
        "stopwatch.h",
        "timer.h",
    ],
    deps = [
        ":cases",
        ":instance",
        ":launches",
        ":session",
        ":verify",
        "//common:status_macros",
        "//perf_gates/proto:results_proto",
        "//perf_gates/statistics",
        "//runtime:allocation_log",
        "//runtime:device",
        "//runtime:launch_log",
        "//runtime/harness",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "results_file",
    srcs = ["results_file.cc"],
    hdrs = ["results_file.h"],
    deps = [
        "//common:files",
        "//perf_gates:results_io",
        "//perf_gates/proto:results_proto",
        "//third_party:abseil",
    ],
)

genrule(
    name = "commit",
    outs = ["commit.txt"],
    cmd = "sed -n 's/^STABLE_GIT_COMMIT /commit: /p' bazel-out/stable-status.txt >$@",
    stamp = True,
)

kg_cc_library(
    name = "environment",
    srcs = ["environment.cc"],
    hdrs = ["environment.h"],
    data = [":commit"],
    local_defines = ['KERNELGATE_COMMIT_RUNFILE=\\"$(rlocationpath :commit)\\"'],
    deps = [
        "//perf_gates/proto:results_proto",
        "//runtime:device",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        ":cases",
        ":session",
        "//perf_gates/runner:command_line",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "correctness_suite",
    srcs = ["correctness_suite.cc"],
    hdrs = ["correctness_suite.h"],
    implementation_deps = ["//common:ctest"],
    deps = [
        ":flags",
        ":verify",
        "//common:status_macros",
        "//common:subprocess",
        "//third_party:abseil",
        "//third_party:gtest",
    ],
)

kg_cc_library(
    name = "perf_suite",
    srcs = ["perf_suite.cc"],
    hdrs = ["perf_suite.h"],
    deps = [
        ":environment",
        ":flags",
        ":meter",
        ":results_file",
        "//common:files",
        "//common:status_macros",
        "//perf_gates:results_io",
        "//perf_gates:stored_gate_main",
        "//third_party:abseil",
        "//third_party:benchmark",
    ],
)

[
    cc_library(
        name = kind + "_main",
        srcs = [kind + "_main.cc"],
        visibility = ["//visibility:public"],
        deps = [":%s_suite" % kind],
    )
    for kind in [
        "correctness",
        "perf",
    ]
]
