load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

exports_files([
    "backend.cc",
    "graph.cc",
    "launch_target.cc",
])

cc_library(
    name = "hip_headers",
    hdrs = glob(["include/**"]),
    includes = ["include"],
    deps = ["//runtime/subset"],
)

kg_cc_library(
    name = "allocations",
    hdrs = ["allocations.h"],
    visibility = ["//visibility:private"],
)

kg_cc_library(
    name = "emu",
    srcs = [
        "access.cc",
        "async_copy.cc",
        "block.cc",
        "errors.cc",
        "fiber.cc",
        "grid.cc",
        "hooks.cc",
        "machine.cc",
        "matrix.cc",
        "memory.cc",
        "races.cc",
        "request_cost.cc",
        "requests.cc",
        "shuffle.cc",
        "signals.cc",
        "site.cc",
    ],
    hdrs = glob(
        ["*.h"],
        exclude = ["allocations.h"],
    ),
    # Every test runs through this code, so it is fast in every compilation mode.
    copts = [
        "-O2",
        "-fno-stack-protector",
        "-ffp-contract=off",
        "-ftls-model=initial-exec",
    ],
    implementation_deps = [
        ":allocations",
        "//runtime:access_log",
        "//runtime:allocation_log",
        "//runtime:bounds_header",
    ],
    linkstatic = True,
    deps = [
        ":hip_headers",
        "//runtime:launch_headers",
    ],
)

filegroup(
    name = "header_files",
    testonly = True,
    srcs = glob(["include/**"]) + ["//runtime/subset:header_files"],
)
