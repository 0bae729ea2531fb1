load("//build_defs:architectures.bzl", "host_architectures")
load("//build_defs:cc.bzl", "kg_cc_library", "kg_folder_library")
load("//build_defs:recipe.bzl", "SIMULATED_ARCHITECTURES", "SIMULATED_ARITHMETIC_COPTS", "SIMULATOR_COPTS")
load("//build_defs:rules.bzl", "cc_binary", "cc_library")
load(":settings.bzl", "simulator_settings")

package(default_visibility = [":__subpackages__"])

kg_cc_library(
    name = "chip",
    hdrs = ["chip.h"],
    visibility = ["//tools/trace:__pkg__"],
)

# The instructions' tables reuse their private names, so these files are compiled one by one.
kg_cc_library(
    name = "isa",
    srcs = glob(["isa/*.cc"]) + ["//runtime/analysis:request_cost.cc"],
    hdrs = glob(["isa/*.h"]) + [
        "address_space.h",
        "chip.h",
        "counts.h",
    ],
    copts = SIMULATOR_COPTS + SIMULATED_ARITHMETIC_COPTS,
    deps = [
        "//runtime:launch_headers",
        "//runtime/analysis",
        "//runtime/emu:internal_headers",
    ],
)

# Loads code objects, and runs their kernels.
kg_folder_library(
    name = "machine",
    copts = SIMULATOR_COPTS + ["-O1"],
    deps = [
        ":isa",
        "//common:exit_codes",
        "//third_party:msgpack",
        "//third_party:zstd",
    ],
    alwayslink = True,
)

# It is loaded into other people's programs, so it brings its own C++ library and hides it.
cc_binary(
    name = "libkernelgate_sim.so",
    additional_linker_inputs = ["exports.lds"],
    linkopts = [
        "-static-libgcc",
        "-l:libstdc++.a",
        "-ldl",
        "-pthread",
        "-Wl,-z,defs,--as-needed,-soname,libkernelgate_sim.so",
        "-Wl,--version-script=$(location exports.lds)",
    ],
    linkshared = True,
    deps = ["//runtime/sim/hip"],
)

host_architectures(
    name = "architectures",
    meanings = {
        "native": SIMULATED_ARCHITECTURES,
        "portable": SIMULATED_ARCHITECTURES,
    },
    visibility = ["//runtime:__pkg__"],
)

simulator_settings(
    name = "settings",
    tags = ["manual"],
)

# Programs link this in place of AMD's runtime library.
cc_library(
    name = "linked",
    srcs = [
        ":libkernelgate_sim.so",
        ":settings",
    ],
    tags = ["manual"],
    visibility = ["//runtime:__pkg__"],
    deps = ["@kernelgate_rocm//:headers"],
    alwayslink = True,
)

HIP_NAMES = ["libamdhip64.so" + version for version in ("", ".5", ".6", ".7")]

# These have HIP's names and symbol versions, and no code.
[
    cc_binary(
        name = name,
        additional_linker_inputs = [
            "versions.lds",
            ":libkernelgate_sim.so",
        ],
        linkopts = [
            "-nostdlib",
            "-Wl,--no-as-needed,$(location :libkernelgate_sim.so),--as-needed",
            "-Wl,-soname," + name,
            "-Wl,--version-script=$(location versions.lds)",
        ],
        linkshared = True,
    )
    for name in HIP_NAMES
]

ENVIRONMENT_FILES = [
    "cache_dir",
    "ensure",
    "sim.txt",
]

genrule(
    name = "environment",
    srcs = ["//tools/env:" + file for file in ENVIRONMENT_FILES],
    outs = ENVIRONMENT_FILES,
    cmd = "cp $(SRCS) $(RULEDIR)",
)

# All that `kernelgate sim` needs.
filegroup(
    name = "sim",
    srcs = HIP_NAMES + [
        ":environment",
        ":libkernelgate_sim.so",
    ],
    visibility = ["//visibility:public"],
)

cc_binary(
    name = "coverage",
    srcs = ["coverage_main.cc"],
    copts = SIMULATOR_COPTS + ["-O1"],
    linkopts = [
        "-ldl",
        "-pthread",
    ],
    deps = [":machine"],
)
