load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:recipe.bzl", "EMULATOR_COPTS")
load("//build_defs:rules.bzl", "cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

exports_files([
    "backend.cc",
    "launch_target.cc",
])

cc_library(
    name = "hip_headers",
    hdrs = glob(["include/**"]),
    includes = ["include"],
    deps = ["//runtime/subset"],
)

# Every device file is compiled again when one of these changes.
PUBLIC_HEADERS = [
    "intrinsics.h",
    "machine.h",
]

kg_cc_library(
    name = "internal_headers",
    hdrs = glob(["*.h"]),
    deps = [
        "//runtime:call_watch_header",
        "//runtime/analysis",
    ],
)

kg_cc_library(
    name = "emu",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "backend.cc",
            "launch_target.cc",
        ],
    ) + ["//runtime/analysis:request_cost.cc"],
    hdrs = PUBLIC_HEADERS,
    copts = EMULATOR_COPTS,
    implementation_deps = [
        ":internal_headers",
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
